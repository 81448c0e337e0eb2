#pragma once

#include <opencv2/core/mat.hpp>

namespace mien {

// Fills `out`, which the caller has sized, with `image` sampled at image_from_out * (x, y, 1).
// Pixel centres are at whole numbers, and the image's edge pixels repeat beyond it.
//
// Sampling is bilinear. To shrink without aliasing, the part of the image in view is first halved
// as often as needed, so the cost follows that part's size and not the image's.
void Warp(const cv::Mat1b& image, const cv::Matx23f& image_from_out, cv::Mat1b& out);

}  // namespace mien

#pragma once

#include <string>
#include <string_view>

#include "core/media/frame.h"
#include "core/media/upright.h"

namespace mien {

struct StoredPicture {
  cv::Mat pixels;
  Orientation orientation;
  // As in Frame.
  int reduction = 1;
  cv::Size unreduced_size;
};

// Throws if any of the picture is missing or damaged. With `min_face_pixels`, which is as in
// DecodeOptions, the pixels may be reduced.
StoredPicture DecodeJpeg(std::string_view bytes, const DecodeOptions& options,
                         std::optional<int> min_face_pixels = {});

// `quality` is from 1 to 100.
std::string EncodeJpeg(const cv::Mat1b& grey, int quality);

}  // namespace mien

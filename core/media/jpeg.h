#pragma once

#include <string>
#include <string_view>

#include "core/media/frame.h"
#include "core/media/upright.h"

namespace mien {

struct StoredPicture {
  cv::Mat pixels;
  Orientation orientation;
};

// Throws if any of the picture is missing or damaged.
StoredPicture DecodeJpeg(std::string_view bytes, const DecodeOptions& options);

// `quality` is from 1 to 100.
std::string EncodeJpeg(const cv::Mat1b& grey, int quality);

}  // namespace mien

#pragma once

#include <array>
#include <vector>

#include "core/features/hog.h"

namespace mien {

// A linear filter on a window of HOG cells, as a sum of separable parts.
struct HogFilter {
  struct Part {
    int plane = 0;
    std::array<float, HogImage::kWindow> down{};
    std::array<float, HogImage::kWindow> across{};
  };

  // The response of the window at each of the image's cells.
  cv::Mat1f Apply(const HogImage& hog) const;

  std::vector<Part> parts;
};

}  // namespace mien

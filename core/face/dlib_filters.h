#pragma once

#include <string>
#include <vector>

#include "core/features/hog_filter.h"

namespace mien {

// Finds faces in one pose: there is one where the response is over the threshold.
struct FaceFilter {
  HogFilter filter;
  float threshold = 0;
};

// From a serialised dlib object_detector. Throws if it is damaged or has another window than
// HogImage.
std::vector<FaceFilter> ReadDlibFilters(const std::string& serialized);

}  // namespace mien

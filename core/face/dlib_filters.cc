#include "core/face/dlib_filters.h"

#include <dlib/image_processing/object_detector.h>
#include <dlib/image_processing/scan_fhog_pyramid.h>

#include <algorithm>
#include <sstream>

#include "core/base/error.h"

namespace mien {

std::vector<FaceFilter> ReadDlibFilters(const std::string& serialized) {
  dlib::object_detector<dlib::scan_fhog_pyramid<dlib::pyramid_down<6>>> detector;
  try {
    std::istringstream stream(serialized);
    deserialize(detector, stream);
  } catch (const std::exception&) {
    throw Error("the face detector is damaged");
  }
  const auto& scanner = detector.get_scanner();
  if (scanner.get_cell_size() != HogImage::kCellPixels || scanner.get_padding() != 0 ||
      scanner.get_fhog_window_width() != HogImage::kWindow ||
      scanner.get_fhog_window_height() != HogImage::kWindow) {
    throw Error("the face detector's window is not {0} x {0} cells of {1} pixels",
                HogImage::kWindow, HogImage::kCellPixels);
  }
  std::vector<FaceFilter> filters(detector.num_detectors());
  for (size_t i = 0; i < filters.size(); ++i) {
    const auto& weights = detector.get_processed_w(i);
    const auto& bank = weights.get_detect_argument();
    filters[i].threshold = static_cast<float>(weights.w(scanner.get_num_dimensions()));
    for (int plane = 0; plane < HogImage::kPlanes; ++plane) {
      for (size_t rank = 0; rank < bank.row_filters[plane].size(); ++rank) {
        HogFilter::Part& part = filters[i].filter.parts.emplace_back(plane);
        std::ranges::copy(bank.col_filters[plane][rank], part.down.begin());
        std::ranges::copy(bank.row_filters[plane][rank], part.across.begin());
      }
    }
  }
  return filters;
}

}  // namespace mien

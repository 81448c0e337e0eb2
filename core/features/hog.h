#pragma once

#include <opencv2/core/mat.hpp>

#include <vector>

namespace mien {

// The HOG features of Felzenszwalb, Girshick, McAllester and Ramanan (2010), scaled and ordered as
// dlib's filters expect: 18 directions, 9 orientations, and 4 measures of texture.
//
// A plane is one flat run of cells with zeros between its rows and around it, so that a filter
// needs no bounds and wastes no lanes at the end of a row.
struct HogImage {
  static constexpr int kCellPixels = 8;
  static constexpr int kPlanes = 31;
  // Cells on a side of a window. The window at (x, y) starts kWindowLead cells before that cell.
  static constexpr int kWindow = 10;
  static constexpr int kWindowLead = 4;
  // No kernel's vectors are longer, and a plane has three to spare at its end.
  static constexpr int kMostLanes = 16;

  // The image's sides must be 3 cells or more. Its outermost cells only serve to normalise.
  explicit HogImage(const cv::Mat1b& image);

  // The first value of the window at (0, 0).
  const float* Plane(int index) const { return &values[index * plane_size]; }

  cv::Size cells;
  ptrdiff_t stride = 0;
  ptrdiff_t plane_size = 0;
  std::vector<float> values;
};

}  // namespace mien

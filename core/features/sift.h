#pragma once

#include <opencv2/core/mat.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace mien {

inline constexpr int kSiftSize = 128;
inline constexpr int kSiftLevels = 3;

// Upright RootSIFT descriptors at any points of one image, at three scales.
//
// The gradients are binned and pooled once, so a descriptor only has to interpolate. It is 4 x 4
// cells, row by row, of 8 directions, clockwise from "brighter to the right". Cells are 4 pixels
// apart at level 0, 8 at level 1 and 16 at level 2.
//
// Two departures from Lowe (2004), both for speed: a gradient is split between its two nearest
// directions by the parallelogram rule, which needs no angle and is exact in integers; and the
// window is flat, not Gaussian. Beyond the image there are no gradients.
//
// Buffers are reused from one image to the next. One thread at a time.
class SiftPyramid {
 public:
  // The image's sides must be multiples of 8.
  void Compute(const cv::Mat1b& image);

  // Writes kSiftSize values, whose squares sum to 1 except where the image is nearly flat.
  void Describe(int level, cv::Point2f point, float* descriptor) const;

  // Histograms of 8 counts, half a cell apart, inside a border of zeros.
  struct Lattice {
    static constexpr int kBorder = 8;
    static constexpr int kBins = 8;

    void Resize(cv::Size nodes);
    ptrdiff_t stride() const { return ptrdiff_t{size.width + 2 * kBorder} * kBins; }
    ptrdiff_t Offset(int x, int y) const {
      return (y + kBorder) * stride() + ptrdiff_t{x + kBorder} * kBins;
    }

    cv::Size size;
    std::vector<uint16_t> counts;
  };

 private:
  std::array<Lattice, kSiftLevels> levels_;
  std::array<Lattice, kSiftLevels> unsmoothed_;
  std::vector<int16_t> columns_;
  std::vector<uint16_t> row_;
};

}  // namespace mien

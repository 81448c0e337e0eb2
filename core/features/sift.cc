#include "core/features/sift.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/sift.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Lattice = SiftPyramid::Lattice;
using Shorts = hn::CappedTag<int16_t, 16>;
using Counts = hn::RebindToUnsigned<Shorts>;
using ShortVector = hn::Vec<Shorts>;

// Splits a row into its even and odd columns, so that the lanes of a vector are whole 2 x 2 blocks.
// even[half] and odd[-1] repeat the edge pixels.
void SplitColumns(const uint8_t* pixels, ptrdiff_t half, int16_t* even, int16_t* odd) {
  const Shorts d;
  const hn::Rebind<uint8_t, Shorts> bytes;
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(d));
  ptrdiff_t x = 0;
  for (; x + lanes <= half; x += lanes) {
    auto left = hn::Zero(bytes);
    auto right = hn::Zero(bytes);
    hn::LoadInterleaved2(bytes, pixels + 2 * x, left, right);
    hn::StoreU(hn::PromoteTo(d, left), d, even + x);
    hn::StoreU(hn::PromoteTo(d, right), d, odd + x);
  }
  for (; x < half; ++x) {
    even[x] = pixels[2 * x];
    odd[x] = pixels[2 * x + 1];
  }
  even[half] = pixels[2 * half - 1];
  odd[-1] = pixels[0];
}

struct Directions {
  ShortVector east, south_east, south, south_west, west, north_west, north, north_east;
};

// The diagonal bins lack their factor of sqrt(2) until a descriptor is made.
HWY_INLINE void AddGradient(const int16_t* left, const int16_t* right, const int16_t* above,
                            const int16_t* below, Directions& sum) {
  const Shorts d;
  const auto zero = hn::Zero(d);
  const auto dx = hn::Sub(hn::LoadU(d, right), hn::LoadU(d, left));
  const auto dy = hn::Sub(hn::LoadU(d, below), hn::LoadU(d, above));
  const auto east = hn::Max(dx, zero);
  const auto south = hn::Max(dy, zero);
  const auto west = hn::Sub(east, dx);
  const auto north = hn::Sub(south, dy);
  const auto south_east = hn::Min(south, east);
  const auto south_west = hn::Min(south, west);
  const auto north_west = hn::Min(north, west);
  const auto north_east = hn::Min(north, east);
  sum.east = hn::Add(sum.east, east);
  sum.south = hn::Add(sum.south, south);
  sum.west = hn::Add(sum.west, west);
  sum.north = hn::Add(sum.north, north);
  sum.south_east = hn::Add(sum.south_east, south_east);
  sum.south_west = hn::Add(sum.south_west, south_west);
  sum.north_west = hn::Add(sum.north_west, north_west);
  sum.north_east = hn::Add(sum.north_east, north_east);
}

// Turns one vector a direction into one histogram a block.
HWY_INLINE void StoreHistograms(const Directions& sum, size_t blocks, uint16_t* histograms) {
  const Shorts d;
  // What the diagonals took is no longer along the axes.
  const auto east = hn::Sub(sum.east, hn::Add(sum.north_east, sum.south_east));
  const auto south = hn::Sub(sum.south, hn::Add(sum.south_east, sum.south_west));
  const auto west = hn::Sub(sum.west, hn::Add(sum.south_west, sum.north_west));
  const auto north = hn::Sub(sum.north, hn::Add(sum.north_west, sum.north_east));
  HWY_ALIGN std::array<int16_t, 64> first;
  HWY_ALIGN std::array<int16_t, 64> second;
  hn::StoreInterleaved4(east, sum.south_east, south, sum.south_west, d, first.data());
  hn::StoreInterleaved4(west, sum.north_west, north, sum.north_east, d, second.data());
  for (size_t block = 0; block < blocks; ++block) {
    hwy::CopyBytes<8>(first.data() + 4 * block, histograms + 8 * block);
    hwy::CopyBytes<8>(second.data() + 4 * block, histograms + 8 * block + 4);
  }
}

// One histogram for each 2 x 2 block of pixels.
void BinGradients(const cv::Mat1b& image, std::vector<int16_t>& columns, Lattice& blocks) {
  const Shorts d;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  const int half = image.cols / 2;
  const ptrdiff_t odd = half + 32;  // The padding takes the edge pixels and whole-vector reads.
  const ptrdiff_t stride = 2 * odd;
  columns.resize(stride * image.rows);
  for (int y = 0; y < image.rows; ++y) {
    SplitColumns(image[y], half, &columns[y * stride], &columns[y * stride + odd]);
  }
  const auto zero = hn::Zero(d);
  for (int block_y = 0; block_y < blocks.size.height; ++block_y) {
    for (int x = 0; x < half; x += lanes) {
      Directions sum{zero, zero, zero, zero, zero, zero, zero, zero};
      for (int y = 2 * block_y; y < 2 * block_y + 2; ++y) {
        const int16_t* row = &columns[y * stride + x];
        const int16_t* above = y > 0 ? row - stride : row;
        const int16_t* below = y + 1 < image.rows ? row + stride : row;
        AddGradient(row + odd - 1, row + odd, above, below, sum);
        AddGradient(row, row + 1, above + odd, below + odd, sum);
      }
      StoreHistograms(sum, std::min(lanes, half - x), &blocks.counts[blocks.Offset(x, block_y)]);
    }
  }
}

// out = (centre[-step] + 2 centre + centre[step]) >> shift, for a multiple of 8 values.
template <class Tag>
HWY_INLINE ptrdiff_t SmoothRun(Tag d, const uint16_t* centre, ptrdiff_t step, ptrdiff_t begin,
                               ptrdiff_t end, int shift, uint16_t* out) {
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(d));
  for (; begin + lanes <= end; begin += lanes) {
    const uint16_t* at = centre + begin;
    const auto middle = hn::LoadU(d, at);
    const auto sides = hn::Add(hn::LoadU(d, at - step), hn::LoadU(d, at + step));
    hn::StoreU(hn::ShiftRightSame(hn::Add(sides, hn::Add(middle, middle)), shift), d, out + begin);
  }
  return begin;
}

void SmoothRow(const uint16_t* centre, ptrdiff_t step, ptrdiff_t count, int shift, uint16_t* out) {
  const ptrdiff_t done = SmoothRun(Counts(), centre, step, 0, count, shift, out);
  SmoothRun(hn::CappedTag<uint16_t, 8>(), centre, step, done, count, shift, out);
}

// Filters with [1 2 1] both ways, which doubles the width of the pooling triangle.
void Smooth(const Lattice& in, int shift, std::vector<uint16_t>& row, Lattice& out) {
  const ptrdiff_t count = ptrdiff_t{in.size.width} * Lattice::kBins;
  row.assign(count + ptrdiff_t{2} * Lattice::kBins, 0);
  uint16_t* middle = &row[Lattice::kBins];
  for (int y = 0; y < in.size.height; ++y) {
    SmoothRow(&in.counts[in.Offset(0, y)], in.stride(), count, shift, middle);
    SmoothRow(middle, Lattice::kBins, count, shift, &out.counts[out.Offset(0, y)]);
  }
}

// `corner` is the node above and left of the first cell, which lies `fraction` of a step beyond.
void Interpolate(const uint16_t* corner, ptrdiff_t stride, cv::Point2f fraction, float* out) {
  constexpr float kDiagonal = std::numbers::sqrt2_v<float>;
  HWY_ALIGN static constexpr std::array<float, 8> kBinScale = {1, kDiagonal, 1, kDiagonal,
                                                               1, kDiagonal, 1, kDiagonal};
  // A gradient of a tenth of a grey level everywhere; below it, noise is not blown up to full size.
  constexpr float kFlatTotal = 0.1F * 64 * 16;
  using Floats = hn::CappedTag<float, 8>;
  const Floats d;
  const size_t lanes = hn::Lanes(d);
  const auto load = [&](const uint16_t* counts) HWY_ATTR {
    const auto narrow = hn::LoadU(hn::Rebind<uint16_t, Floats>(), counts);
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<Floats>(), narrow));
  };
  auto total = hn::Zero(d);
  for (size_t bin = 0; bin < 8; bin += lanes) {
    const auto scale = hn::Load(d, kBinScale.data() + bin);
    const auto top_left = hn::Mul(scale, hn::Set(d, (1 - fraction.x) * (1 - fraction.y)));
    const auto top_right = hn::Mul(scale, hn::Set(d, fraction.x * (1 - fraction.y)));
    const auto low_left = hn::Mul(scale, hn::Set(d, (1 - fraction.x) * fraction.y));
    const auto low_right = hn::Mul(scale, hn::Set(d, fraction.x * fraction.y));
    for (ptrdiff_t cell = 0; cell < 16; ++cell) {
      const uint16_t* node = corner + (cell / 4) * 2 * stride + (cell % 4) * 16 + bin;
      const auto top = hn::MulAdd(load(node), top_left, hn::Mul(load(node + 8), top_right));
      const auto low =
          hn::MulAdd(load(node + stride), low_left, hn::Mul(load(node + stride + 8), low_right));
      const auto value = hn::Add(top, low);
      total = hn::Add(total, value);
      hn::StoreU(value, d, out + cell * 8 + bin);
    }
  }
  const auto inverse = hn::Set(d, 1 / (hn::GetLane(hn::SumOfLanes(d, total)) + kFlatTotal));
  for (size_t i = 0; i < kSiftSize; i += lanes) {
    hn::StoreU(hn::Sqrt(hn::Mul(hn::LoadU(d, out + i), inverse)), d, out + i);
  }
}

}  // namespace mien::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien {

HWY_EXPORT(BinGradients);
HWY_EXPORT(Smooth);
HWY_EXPORT(Interpolate);

void SiftPyramid::Lattice::Resize(cv::Size nodes) {
  if (nodes == size) return;
  size = nodes;
  counts.assign(stride() * (size.height + 2 * kBorder), 0);
}

void SiftPyramid::Compute(const cv::Mat1b& image) {
  CV_Assert(!image.empty() && image.cols % 8 == 0 && image.rows % 8 == 0);
  for (int level = 0; level < kSiftLevels; ++level) {
    Lattice& coarse = unsmoothed_[level];
    coarse.Resize(image.size() / (2 << level));
    levels_[level].Resize(coarse.size);
    if (level == 0) {
      HWY_DYNAMIC_DISPATCH(BinGradients)(image, columns_, coarse);
    } else {
      const Lattice& fine = levels_[level - 1];
      for (int y = 0; y < coarse.size.height; ++y) {
        const uint16_t* from = &fine.counts[fine.Offset(0, 2 * y)];
        uint16_t* to = &coarse.counts[coarse.Offset(0, y)];
        for (ptrdiff_t x = 0; x < coarse.size.width; ++x)
          std::memcpy(to + 8 * x, from + 16 * x, 16);
      }
    }
    // At every level a gradient of one grey level everywhere counts 64, which fits 16 bits.
    HWY_DYNAMIC_DISPATCH(Smooth)(coarse, level == 0 ? 0 : 2, row_, levels_[level]);
  }
}

void SiftPyramid::Describe(int level, cv::Point2f point, float* descriptor) const {
  const Lattice& lattice = levels_[level];
  const auto step = static_cast<float>(2 << level);
  // Node i is centred on pixel i * step + 0.5, and the first cell is three nodes before the point.
  const auto first_node = [&](float pixel, int nodes) {
    const float node = (pixel - 0.5F) / step - 3;
    return node > -Lattice::kBorder ? std::min(node, static_cast<float>(nodes)) : -Lattice::kBorder;
  };
  const cv::Point2f first(first_node(point.x, lattice.size.width),
                          first_node(point.y, lattice.size.height));
  const cv::Point node(cvFloor(first.x), cvFloor(first.y));
  const uint16_t* corner = &lattice.counts[lattice.Offset(node.x, node.y)];
  HWY_DYNAMIC_DISPATCH(Interpolate)(corner, lattice.stride(), first - cv::Point2f(node),
                                    descriptor);
}

}  // namespace mien
#endif

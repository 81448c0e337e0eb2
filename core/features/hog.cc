#include "core/features/hog.h"

#include <algorithm>
#include <array>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/hog.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, HogImage::kMostLanes>;
using FloatVector = hn::Vec<Floats>;

constexpr int kCell = HogImage::kCellPixels;
constexpr int kDirections = 18;
constexpr int kOrientations = kDirections / 2;
constexpr int kCorners = 4;

// The nearest of 18 directions, by comparing the slope with those halfway between them.
HWY_INLINE FloatVector NearestDirection(FloatVector dx, FloatVector dy) {
  const Floats d;
  const auto zero = hn::Zero(d);
  const auto half_turn = hn::Set(d, kOrientations);
  auto steps = zero;
  // Of 10, 30, 50 and 70 degrees.
  for (const float tangent : {0.176327F, std::numbers::inv_sqrt3_v<float>, 1.191754F, 2.747477F}) {
    const auto steeper = hn::Gt(hn::Abs(dy), hn::Mul(hn::Abs(dx), hn::Set(d, tangent)));
    steps = hn::Add(steps, hn::IfThenElseZero(steeper, hn::Set(d, 1)));
  }
  const auto upward = hn::Lt(dy, zero);
  const auto backward = hn::Lt(hn::IfThenElse(upward, hn::Neg(dx), dx), zero);
  const auto direction = hn::Add(hn::IfThenElse(backward, hn::Sub(half_turn, steps), steps),
                                 hn::IfThenElseZero(upward, half_turn));
  return hn::IfThenZeroElse(hn::Eq(direction, hn::Set(d, kDirections)), direction);
}

// Sums gradients over one row of blocks. A block is the square between the centres of four cells,
// so each pixel's four shares go to one place in one addition.
class BlockRow {
 public:
  BlockRow(int cells, int end_x)
      : blocks_(cells + 1),
        end_x_(end_x),
        direction_size_(kCorners * (blocks_ + HogImage::kMostLanes + 1)),
        magnitudes_(kCell * blocks_),
        places_(kCell * blocks_),
        sums_(kDirections * direction_size_) {}

  void Add(const cv::Mat1b& image, int y) {
    Measure(image[y], static_cast<ptrdiff_t>(image.step));
    const hn::CappedTag<float, kCorners> d;
    const float down = (static_cast<float>((y + kCell / 2) % kCell) + 0.5F) / kCell;
    const float* magnitudes = magnitudes_.data();
    const int32_t* places = places_.data();
    float* sums = sums_.data();
    const ptrdiff_t blocks = blocks_;
    // Block by block, since neighbouring pixels would wait for each other's sums.
    for (int x = 0; x < kCell; ++x) {
      const float across = (static_cast<float>(x) + 0.5F) / kCell;
      const std::array<float, kCorners> shares = {(1 - across) * (1 - down), across * (1 - down),
                                                  (1 - across) * down, across * down};
      for (size_t corner = 0; corner < kCorners; corner += hn::Lanes(d)) {
        const auto share = hn::LoadU(d, &shares[corner]);
        for (ptrdiff_t block = 0; block < blocks; ++block) {
          const ptrdiff_t pixel = block * kCell + x;
          float* sum = sums + places[pixel] + block * kCorners + corner;
          hn::StoreU(hn::MulAdd(hn::Set(d, magnitudes[pixel]), share, hn::LoadU(d, sum)), d, sum);
        }
      }
    }
  }

  // Adds the sums to the rows of cells above and below, and starts again.
  void HandOver(float* above, ptrdiff_t stride, ptrdiff_t plane_size) {
    const Floats d;
    for (int direction = 0; direction < kDirections; ++direction, above += plane_size) {
      for (ptrdiff_t x = 0; x + 1 < blocks_; x += static_cast<ptrdiff_t>(hn::Lanes(d))) {
        const float* block = &sums_[direction * direction_size_ + x * kCorners];
        std::array<FloatVector, kCorners> left;
        std::array<FloatVector, kCorners> right;
        hn::LoadInterleaved4(d, block, left[0], left[1], left[2], left[3]);
        hn::LoadInterleaved4(d, block + kCorners, right[0], right[1], right[2], right[3]);
        float* upper = above + x;
        hn::StoreU(hn::Add(hn::LoadU(d, upper), hn::Add(left[1], right[0])), d, upper);
        float* lower = upper + stride;
        hn::StoreU(hn::Add(hn::LoadU(d, lower), hn::Add(left[3], right[2])), d, lower);
      }
    }
    std::ranges::fill(sums_, 0.0F);
  }

 private:
  void Measure(const uint8_t* row, ptrdiff_t step) {
    const Floats d;
    const hn::RebindToSigned<Floats> ints;
    const auto lanes = static_cast<int>(hn::Lanes(d));
    const auto load = [&](const uint8_t* pixels) HWY_ATTR {
      return hn::ConvertTo(d,
                           hn::PromoteTo(ints, hn::LoadU(hn::Rebind<uint8_t, Floats>(), pixels)));
    };
    const auto direction_size = hn::Set(d, static_cast<float>(direction_size_));
    for (int first = 1; first < end_x_; first += lanes) {
      const int x = std::min(first, end_x_ - lanes);
      const auto dx = hn::Sub(load(row + x + 1), load(row + x - 1));
      const auto dy = hn::Sub(load(row + x + step), load(row + x - step));
      hn::StoreU(hn::Sqrt(hn::MulAdd(dx, dx, hn::Mul(dy, dy))), d, &magnitudes_[x + kCell / 2]);
      hn::StoreU(hn::ConvertTo(ints, hn::Mul(NearestDirection(dx, dy), direction_size)), ints,
                 &places_[x + kCell / 2]);
    }
  }

  ptrdiff_t blocks_;
  int end_x_;
  ptrdiff_t direction_size_;
  std::vector<float> magnitudes_;
  std::vector<int32_t> places_;
  std::vector<float> sums_;
};

// A cell's histogram is cut off at a fifth of the norm of each of the four 2 x 2 groups of cells
// that it is in. `scale` is zero between the rows.
HWY_INLINE void NormaliseCells(const HogImage& hog, const float* energy, FloatVector scale,
                               float* cells) {
  const Floats d;
  std::array<FloatVector, kCorners> limits;
  std::array<FloatVector, kCorners> scales;
  std::array<FloatVector, kCorners> textures;
  for (int group = 0; group < kCorners; ++group) {
    const float* corner = energy - group / 2 - (group % 2) * hog.stride;
    const auto upper = hn::Add(hn::LoadU(d, corner), hn::LoadU(d, corner + 1));
    const auto lower =
        hn::Add(hn::LoadU(d, corner + hog.stride), hn::LoadU(d, corner + hog.stride + 1));
    const auto norm = hn::Sqrt(hn::Add(hn::Add(upper, lower), hn::Set(d, 1e-4F)));
    limits[group] = hn::Mul(norm, hn::Set(d, 0.2F));
    scales[group] = hn::Div(scale, norm);
    textures[group] = hn::Zero(d);
  }
  const auto write = [&](int plane, FloatVector count) HWY_ATTR {
    auto sum = hn::Zero(d);
    for (int group = 0; group < kCorners; ++group) {
      const auto part = hn::Mul(hn::Min(count, limits[group]), scales[group]);
      sum = hn::Add(sum, part);
      if (plane < kDirections) textures[group] = hn::Add(textures[group], part);
    }
    hn::StoreU(sum, d, cells + plane * hog.plane_size);
  };
  for (int i = 0; i < kOrientations; ++i) {
    const auto one_way = hn::LoadU(d, cells + i * hog.plane_size);
    const auto other_way = hn::LoadU(d, cells + (i + kOrientations) * hog.plane_size);
    write(i, one_way);
    write(i + kOrientations, other_way);
    write(i + kDirections, hn::Add(one_way, other_way));
  }
  for (int group = 0; group < kCorners; ++group) {
    hn::StoreU(hn::Mul(textures[group], hn::Set(d, 0.4714F)), d,
               cells + (kDirections + kOrientations + group) * hog.plane_size);
  }
}

// The histograms are made in the planes that their normalised values then replace.
void ComputeHog(const cv::Mat1b& image, HogImage& hog) {
  const Floats d;
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(d));
  const cv::Size all = hog.cells + cv::Size(2, 2);
  const ptrdiff_t first = HogImage::kWindowLead * (hog.stride + 1);
  const ptrdiff_t outer_first = first - hog.stride - 1;
  float* values = hog.values.data();

  BlockRow row(all.width, std::min(kCell * all.width, image.cols) - 1);
  const int end_y = std::min(kCell * all.height, image.rows) - 1;
  for (int block = 0, y = 1; block <= all.height; ++block) {
    for (; y < std::min(kCell * block + kCell / 2, end_y); ++y) row.Add(image, y);
    row.HandOver(values + outer_first + (block - 1) * hog.stride, hog.stride, hog.plane_size);
  }

  std::vector<float> energy(hog.plane_size);
  for (ptrdiff_t i = outer_first; i < outer_first + all.height * hog.stride; i += lanes) {
    auto sum = hn::Zero(d);
    for (int plane = 0; plane < kOrientations; ++plane) {
      const auto both =
          hn::Add(hn::LoadU(d, values + plane * hog.plane_size + i),
                  hn::LoadU(d, values + (plane + kOrientations) * hog.plane_size + i));
      sum = hn::MulAdd(both, both, sum);
    }
    hn::StoreU(sum, d, &energy[i]);
  }

  std::vector<float> scale(hog.plane_size);
  for (int y = 0; y < hog.cells.height; ++y) {
    std::fill_n(&scale[first + y * hog.stride], hog.cells.width, 0.5F);
  }
  const ptrdiff_t end = first + hog.cells.height * hog.stride;
  for (ptrdiff_t i = first; i < end; i += lanes) {
    NormaliseCells(hog, &energy[i], hn::LoadU(d, &scale[i]), values + i);
  }
  for (int plane = 0; plane < kDirections; ++plane, values += hog.plane_size) {
    std::fill(values, values + first, 0.0F);
    std::fill(values + end, values + hog.plane_size, 0.0F);
  }
}

}  // namespace mien::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien {

HWY_EXPORT(ComputeHog);

HogImage::HogImage(const cv::Mat1b& image)
    : cells((image.cols + kCellPixels / 2) / kCellPixels - 2,
            (image.rows + kCellPixels / 2) / kCellPixels - 2),
      stride(cells.width + kWindow - kWindowLead - 1),
      plane_size((cells.height + kWindow) * stride + ptrdiff_t{3} * kMostLanes) {
  CV_Assert(!cells.empty());
  values.resize(kPlanes * plane_size);
  HWY_DYNAMIC_DISPATCH(ComputeHog)(image, *this);
}

}  // namespace mien
#endif

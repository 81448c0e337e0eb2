#include "core/features/hog_filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/hog_filter.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Each column of the window gets its own sum over all parts, which stays in a register. Only then
// are the columns shifted and added, so nothing is stored for any one part.
void ApplyHogFilter(const HogFilter& filter, const HogImage& hog, cv::Mat1f& responses) {
  constexpr int kWindow = HogImage::kWindow;
  const hn::CappedTag<float, HogImage::kMostLanes> d;
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(d));
  const ptrdiff_t stride = hog.stride;
  const ptrdiff_t count = hog.cells.height * stride;
  cv::Mat1f columns(kWindow, static_cast<int>(count + kWindow + 2 * lanes));
  for (ptrdiff_t i = 0; i < count + kWindow + lanes - 1; i += lanes) {
    std::array<hn::Vec<decltype(d)>, kWindow> sums;
    sums.fill(hn::Zero(d));
    for (const HogFilter::Part& part : filter.parts) {
      const float* top = hog.Plane(part.plane) + i;
      auto down = hn::Zero(d);
      for (int y = 0; y < kWindow; ++y) {
        down = hn::MulAdd(hn::LoadU(d, top + y * stride), hn::Set(d, part.down[y]), down);
      }
      for (int x = 0; x < kWindow; ++x) {
        sums[x] = hn::MulAdd(down, hn::Set(d, part.across[x]), sums[x]);
      }
    }
    for (int x = 0; x < kWindow; ++x) hn::StoreU(sums[x], d, columns[x] + i);
  }
  for (ptrdiff_t i = 0; i < count; i += lanes) {
    auto sum = hn::Zero(d);
    for (int x = 0; x < kWindow; ++x) sum = hn::Add(sum, hn::LoadU(d, columns[x] + i + x));
    hn::StoreU(sum, d, columns[0] + i);
  }
  responses = columns.row(0).colRange(0, static_cast<int>(count)).reshape(1, hog.cells.height);
}

}  // namespace mien::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien {

HWY_EXPORT(ApplyHogFilter);

cv::Mat1f HogFilter::Apply(const HogImage& hog) const {
  cv::Mat1f responses;
  HWY_DYNAMIC_DISPATCH(ApplyHogFilter)(*this, hog, responses);
  return responses.colRange(0, hog.cells.width);
}

}  // namespace mien
#endif

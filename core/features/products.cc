#include "core/features/products.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/products.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Each row is summed alone and in one order, so that a result does not depend on the other rows.
void MultiplyFloats(const float* matrix, std::span<const float> vector, std::span<float> product) {
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  const float* x = vector.data();
  const size_t size = vector.size();
  for (float& result : product) {
    const auto add = [&](size_t at, auto sum) HWY_ATTR {
      return hn::MulAdd(hn::LoadU(d, matrix + at), hn::LoadU(d, x + at), sum);
    };
    auto sum0 = hn::Zero(d);
    auto sum1 = sum0;
    auto sum2 = sum0;
    auto sum3 = sum0;
    size_t i = 0;
    for (; i + 4 * lanes <= size; i += 4 * lanes) {
      sum0 = add(i, sum0);
      sum1 = add(i + lanes, sum1);
      sum2 = add(i + 2 * lanes, sum2);
      sum3 = add(i + 3 * lanes, sum3);
    }
    for (; i + lanes <= size; i += lanes) sum0 = add(i, sum0);
    result = hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(sum0, sum1), hn::Add(sum2, sum3))));
    for (; i < size; ++i) result += matrix[i] * x[i];
    matrix += size;
  }
}

}  // namespace mien::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien {

HWY_EXPORT(MultiplyFloats);

void Multiply(const float* matrix, std::span<const float> vector, std::span<float> product) {
  HWY_DYNAMIC_DISPATCH(MultiplyFloats)(matrix, vector, product);
}

}  // namespace mien
#endif

#include "core/features/products.h"

#include <algorithm>
#include <cmath>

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

void MultiplyBytes(const ByteMatrix& matrix, std::span<const float> vector, int16_t* rounded,
                   std::span<float> product) {
  constexpr float kUnit = 1024;  // 16,384 columns of the largest values still fit 32 bits.
  using Floats = hn::CappedTag<float, 8>;
  const Floats floats;
  const hn::Rebind<int16_t, Floats> narrow;
  const size_t size = vector.size();
  for (size_t i = 0; i < size; i += hn::Lanes(floats)) {
    const auto scaled = hn::Mul(hn::LoadU(floats, &vector[i]), hn::Set(floats, kUnit));
    hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(scaled)), narrow, rounded + i);
  }
  using Shorts = hn::CappedTag<int16_t, 16>;
  const Shorts shorts;
  const hn::Rebind<int8_t, Shorts> bytes;
  const hn::CappedTag<int32_t, 8> wide;
  const size_t lanes = hn::Lanes(shorts);
  for (size_t row = 0; row < product.size(); ++row) {
    const int8_t* weights = &matrix.weights[row * size];
    auto spare = hn::Zero(wide);
    const auto add = [&](size_t at, auto sum) HWY_ATTR {
      return hn::ReorderWidenMulAccumulate(wide,
                                           hn::PromoteTo(shorts, hn::LoadU(bytes, weights + at)),
                                           hn::LoadU(shorts, rounded + at), sum, spare);
    };
    auto sum0 = hn::Zero(wide);
    auto sum1 = sum0;
    for (size_t i = 0; i < size; i += 2 * lanes) {
      sum0 = add(i, sum0);
      sum1 = add(i + lanes, sum1);
    }
    const int32_t total = hn::GetLane(hn::SumOfLanes(wide, hn::Add(hn::Add(sum0, sum1), spare)));
    product[row] = static_cast<float>(total) * matrix.scales[row] / kUnit;
  }
}

}  // namespace mien::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien {

HWY_EXPORT(MultiplyFloats);
HWY_EXPORT(MultiplyBytes);

void Multiply(const float* matrix, std::span<const float> vector, std::span<float> product) {
  HWY_DYNAMIC_DISPATCH(MultiplyFloats)(matrix, vector, product);
}

ByteMatrix ByteMatrix::Quantize(std::span<const float> values, size_t rows) {
  ByteMatrix matrix;
  const size_t columns = values.size() / rows;
  for (size_t index = 0; index < rows; ++index) {
    const std::span<const float> row = values.subspan(index * columns, columns);
    float largest = 1e-20F;
    for (const float value : row) largest = std::max(largest, std::abs(value));
    const float scale = matrix.scales.emplace_back(largest / 127);
    for (const float value : row) {
      matrix.weights.push_back(static_cast<int8_t>(std::lround(value / scale)));
    }
  }
  return matrix;
}

void ByteMatrix::Multiply(std::span<const float> vector, std::span<float> product) const {
  thread_local std::vector<int16_t> rounded;
  if (rounded.size() < vector.size()) rounded.resize(vector.size());
  HWY_DYNAMIC_DISPATCH(MultiplyBytes)(*this, vector, rounded.data(), product);
}

}  // namespace mien
#endif

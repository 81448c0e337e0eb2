#include "core/features/warp.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/warp.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Several times as fast as cv::warpAffine, which also rounds positions to 1/32 of a pixel.
// The image must be at least 2 x 2.
void SampleBilinear(const cv::Mat1b& image, const cv::Matx23f& map, cv::Mat1b& out) {
  constexpr int kRun = 128;
  using Floats = hn::CappedTag<float, 16>;
  const Floats d;
  const hn::RebindToSigned<Floats> ints;
  const hn::Rebind<uint8_t, Floats> bytes;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  const auto stride = static_cast<int32_t>(image.step);
  const uint8_t* upper_row = image.data;
  const uint8_t* lower_row = image.data + stride;
  // Just short of the last pixel, so that its right and lower neighbours exist.
  const auto last_x = hn::Set(d, std::nextafter(static_cast<float>(image.cols - 1), 0.0F));
  const auto last_y = hn::Set(d, std::nextafter(static_cast<float>(image.rows - 1), 0.0F));
  const auto low_byte = hn::Set(ints, 0xFF);
  HWY_ALIGN std::array<int32_t, kRun> offsets;
  HWY_ALIGN std::array<int32_t, kRun> quads = {};
  HWY_ALIGN std::array<float, kRun> across;
  HWY_ALIGN std::array<float, kRun> down;
  HWY_ALIGN std::array<uint8_t, kRun> blended;

  for (int row = 0; row < out.rows; ++row) {
    const cv::Vec2f origin = map * cv::Vec3f(0, static_cast<float>(row), 1);
    for (int first = 0; first < out.cols; first += kRun) {
      const int count = std::min(kRun, out.cols - first);
      auto column = hn::Iota(d, static_cast<float>(first));
      for (int i = 0; i < count; i += lanes) {
        const auto free_x = hn::MulAdd(column, hn::Set(d, map(0, 0)), hn::Set(d, origin[0]));
        const auto free_y = hn::MulAdd(column, hn::Set(d, map(1, 0)), hn::Set(d, origin[1]));
        const auto x = hn::Min(hn::Max(free_x, hn::Zero(d)), last_x);
        const auto y = hn::Min(hn::Max(free_y, hn::Zero(d)), last_y);
        const auto left = hn::Floor(x);
        const auto top = hn::Floor(y);
        hn::Store(hn::Sub(x, left), d, across.data() + i);
        hn::Store(hn::Sub(y, top), d, down.data() + i);
        // Adding 2^23 leaves a whole number in the low bits, with no conversion instruction.
        const auto shift = hn::Set(d, 8388608.0F);
        const auto whole = [&](auto value) HWY_ATTR {
          return hn::Xor(hn::BitCast(ints, hn::Add(value, shift)), hn::BitCast(ints, shift));
        };
        const auto offset = hn::Add(hn::Mul(whole(top), hn::Set(ints, stride)), whole(left));
        hn::Store(offset, ints, offsets.data() + i);
        column = hn::Add(column, hn::Set(d, static_cast<float>(lanes)));
      }
      // Plain loads: gather instructions are slower on many CPUs.
      for (int i = 0; i < count; ++i) {
        uint16_t upper = 0;
        uint16_t lower = 0;
        hwy::CopyBytes<2>(upper_row + offsets[i], &upper);
        hwy::CopyBytes<2>(lower_row + offsets[i], &lower);
        quads[i] = static_cast<int32_t>(upper | (uint32_t{lower} << 16));
      }
      for (int i = 0; i < count; i += lanes) {
        const auto quad = hn::Load(ints, quads.data() + i);
        const auto top_left = hn::ConvertTo(d, hn::And(quad, low_byte));
        const auto top_right = hn::ConvertTo(d, hn::And(hn::ShiftRight<8>(quad), low_byte));
        const auto low_left = hn::ConvertTo(d, hn::And(hn::ShiftRight<16>(quad), low_byte));
        const auto low_right = hn::ConvertTo(d, hn::And(hn::ShiftRight<24>(quad), low_byte));
        const auto x = hn::Load(d, across.data() + i);
        const auto top = hn::MulAdd(x, hn::Sub(top_right, top_left), top_left);
        const auto low = hn::MulAdd(x, hn::Sub(low_right, low_left), low_left);
        const auto value = hn::MulAdd(hn::Load(d, down.data() + i), hn::Sub(low, top), top);
        // Not TruncateTo, which Highway 1.0.3 gets wrong on CPUs with VNNI.
        hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(value)), bytes, blended.data() + i);
      }
      std::copy_n(blended.data(), count, out[row] + first);
    }
  }
}

}  // namespace mien::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien {

HWY_EXPORT(SampleBilinear);

namespace {

// The pixels that `out` draws on, in whole blocks of `block` x `block`.
cv::Rect PartInView(cv::Size image, const cv::Matx23f& image_from_out, cv::Size out, int block) {
  const auto span = [&](int axis, int length) {
    const float along_x = image_from_out(axis, 0) * static_cast<float>(out.width);
    const float along_y = image_from_out(axis, 1) * static_cast<float>(out.height);
    const float low = image_from_out(axis, 2) + std::min(along_x, 0.0F) + std::min(along_y, 0.0F);
    const float high = low + std::abs(along_x) + std::abs(along_y);
    const int blocks = length / block;
    const int begin = std::clamp(cvFloor(low / static_cast<float>(block)) - 1, 0, blocks - 2);
    const int end = std::clamp(cvCeil(high / static_cast<float>(block)) + 2, begin + 2, blocks);
    return cv::Range(begin * block, end * block);
  };
  const cv::Range x = span(0, image.width);
  const cv::Range y = span(1, image.height);
  return {x.start, y.start, x.size(), y.size()};
}

}  // namespace

void Warp(const cv::Mat1b& image, const cv::Matx23f& image_from_out, cv::Mat1b& out) {
  constexpr float kLargestStep = 1.7F;
  constexpr float kFarthest = 1e6F;
  const int shorter_side = std::min(image.cols, image.rows);
  if (shorter_side < 2 ||
      !std::ranges::all_of(
          image_from_out.val, [](float value) { return std::abs(value) < kFarthest; })) {
    out = 0;
    return;
  }
  const float step = std::hypot(image_from_out(0, 0), image_from_out(1, 0));
  int block = 1;
  while (step > kLargestStep * static_cast<float>(block) && shorter_side >= 4 * block) block *= 2;

  const cv::Rect part = PartInView(image.size(), image_from_out, out.size(), block);
  cv::Mat1b source = image(part);
  for (int size = 1; size < block; size *= 2) {
    cv::Mat1b halved;
    cv::resize(source, halved, source.size() / 2, 0, 0, cv::INTER_AREA);
    source = halved;
  }
  const auto size = static_cast<float>(block);
  cv::Matx23f source_from_out = image_from_out;
  source_from_out(0, 2) -= static_cast<float>(part.x) + (size - 1) / 2;
  source_from_out(1, 2) -= static_cast<float>(part.y) + (size - 1) / 2;
  HWY_DYNAMIC_DISPATCH(SampleBilinear)(source, source_from_out * (1 / size), out);
}

}  // namespace mien
#endif

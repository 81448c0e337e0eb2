#include "core/network/convolution.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/network/convolution.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::CappedTag<int32_t, Convolution::kChannelBlock>;
using Sums = hn::Vec<Ints>;
constexpr auto kLanes = static_cast<ptrdiff_t>(hn::MaxLanes(Ints()));

// Each lane holds four unsigned bytes and four signed weights. Adds their products to `sums`.
// Highway has this operation only from 1.0.5.
HWY_INLINE Sums AddProducts(Sums sums, Sums bytes, Sums weights) {
  // NOLINTBEGIN(portability-simd-intrinsics)
#if HWY_TARGET < HWY_AVX3
  // Highway 1.0.3 checks that the CPU has VNNI, but does not let the compiler use the intrinsic.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(bytes.raw), "v"(weights.raw));
  return sums;
#elif HWY_TARGET == HWY_AVX3
  const __m512i pairs = _mm512_maddubs_epi16(bytes.raw, weights.raw);
  return hn::Add(sums, Sums{_mm512_madd_epi16(pairs, _mm512_set1_epi16(1))});
#elif HWY_TARGET == HWY_AVX2
  const __m256i pairs = _mm256_maddubs_epi16(bytes.raw, weights.raw);
  return hn::Add(sums, Sums{_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))});
#elif HWY_TARGET == HWY_SCALAR
  for (int shift = 0; shift < 32; shift += 8)
    sums.raw +=
        static_cast<uint8_t>(bytes.raw >> shift) * static_cast<int8_t>(weights.raw >> shift);
  return sums;
#else
  const hn::Repartition<int16_t, Ints> shorts;
  const auto low_byte = hn::Set(shorts, 0xFF);
  const auto x = hn::BitCast(shorts, bytes);
  const auto w = hn::BitCast(shorts, weights);
  const auto even = hn::Mul(hn::And(x, low_byte), hn::ShiftRight<8>(hn::ShiftLeft<8>(w)));
  const auto odd = hn::Mul(hn::And(hn::ShiftRight<8>(x), low_byte), hn::ShiftRight<8>(w));
  const Sums pairs = hn::BitCast(Ints(), hn::Add(even, odd));
  return hn::Add(sums,
                 hn::Add(hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs)), hn::ShiftRight<16>(pairs)));
#endif
  // NOLINTEND(portability-simd-intrinsics)
}

// Clamped from 0 to 255.
HWY_INLINE auto ToBytes(Sums values) {
  const hn::Rebind<uint8_t, Ints> bytes;
#if HWY_TARGET <= HWY_AVX3
  // Two instructions, where DemoteTo takes four.
  // NOLINTNEXTLINE(portability-simd-intrinsics)
  return hn::Vec<decltype(bytes)>{
      _mm512_maskz_cvtusepi32_epi8(0xFFFF, hn::Max(values, hn::Zero(Ints())).raw)};
#else
  return hn::DemoteTo(bytes, hn::Min(values, hn::Set(Ints(), 255)));
#endif
}

struct Pixel {
  const uint8_t* window;
  ptrdiff_t output;
};

HWY_INLINE void WriteResults(const Convolution& job, Pixel pixel, ptrdiff_t channel, Sums sums) {
  const hn::Rebind<uint8_t, Ints> bytes;
  const hn::RebindToFloat<Ints> floats;
  if (job.shortcut_weights != nullptr) {
    const Sums own =
        hn::PromoteTo(Ints(), hn::LoadU(bytes, pixel.window + job.shortcut_offset + channel));
    sums = hn::Add(sums, hn::Mul(own, hn::LoadU(Ints(), job.shortcut_weights + channel)));
  }
  const auto scaled = hn::Mul(hn::ConvertTo(floats, sums), hn::LoadU(floats, job.scales + channel));
  if (job.bytes != nullptr) {
    hn::StoreU(ToBytes(hn::NearestInt(scaled)), bytes, job.bytes + pixel.output + channel);
  } else {
    hn::StoreU(scaled, floats, job.floats + pixel.output + channel);
  }
}

// As many sums as the registers hold, so that each weight and each input is loaded once for
// several.
template <int kPixels, int kVectors>
HWY_INLINE void ConvolveTile(const Convolution& job, const std::array<Pixel, kPixels>& pixels,
                             ptrdiff_t channel) {
  std::array<std::array<Sums, kVectors>, kPixels> sums;
  for (auto& of_pixel : sums) {
    for (int v = 0; v < kVectors; ++v)
      of_pixel[v] = hn::LoadU(Ints(), job.biases + channel + v * kLanes);
  }
  const auto* weights = reinterpret_cast<const int32_t*>(job.weights) + channel;
  for (int row = 0; row < job.window_rows; ++row) {
    ptrdiff_t at = row * job.input_row;
    for (int quad = 0; quad < job.window_quads; ++quad, at += 4, weights += job.channels) {
      std::array<Sums, kVectors> loaded;
      for (int v = 0; v < kVectors; ++v) loaded[v] = hn::LoadU(Ints(), weights + v * kLanes);
      for (int p = 0; p < kPixels; ++p) {
        int32_t four = 0;
        hwy::CopyBytes<4>(pixels[p].window + at, &four);
        for (int v = 0; v < kVectors; ++v)
          sums[p][v] = AddProducts(sums[p][v], hn::Set(Ints(), four), loaded[v]);
      }
    }
  }
#pragma GCC unroll 8
  for (int p = 0; p < kPixels; ++p) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v)
      WriteResults(job, pixels[p], channel + v * kLanes, sums[p][v]);
  }
}

// `job` is a copy, or each byte that is written might have changed it.
template <int kPixels, int kVectors>
HWY_NOINLINE void ConvolveChannels(const Convolution job, ptrdiff_t channel) {
  int x = 0;
  int y = 0;
  for (int first = 0; first < job.width * job.height; first += kPixels) {
    std::array<Pixel, kPixels> pixels;
    for (Pixel& pixel : pixels) {
      pixel = {job.input + y * job.window_row_step + x * job.window_step,
               y * job.output_row + ptrdiff_t{x} * job.channels};
      // The last tile is filled up with its last pixel.
      if (x + 1 < job.width) {
        ++x;
      } else if (y + 1 < job.height) {
        x = 0;
        ++y;
      }
    }
    ConvolveTile<kPixels, kVectors>(job, pixels, channel);
  }
}

template <int kPixels>
void ConvolveInTiles(const Convolution& job) {
  ptrdiff_t channel = 0;
  if constexpr (kLanes == Convolution::kChannelBlock) {
    for (; job.channels - channel >= 3 * kLanes; channel += 3 * kLanes)
      ConvolveChannels<kPixels, 3>(job, channel);
    if (job.channels - channel == kLanes) return ConvolveChannels<kPixels, 1>(job, channel);
  }
  for (; channel < job.channels; channel += 2 * kLanes) ConvolveChannels<kPixels, 2>(job, channel);
}

void ConvolveLayer(const Convolution& job) {
  if (job.width * job.height == 1) return ConvolveInTiles<1>(job);
  ConvolveInTiles<kLanes == Convolution::kChannelBlock ? 7 : 4>(job);
}

}  // namespace mien::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien {

HWY_EXPORT(ConvolveLayer);

void Convolve(const Convolution& job) { HWY_DYNAMIC_DISPATCH(ConvolveLayer)(job); }

}  // namespace mien
#endif

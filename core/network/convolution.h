#pragma once

#include <cstddef>
#include <cstdint>

namespace mien {

// One layer's work. Maps are bytes, row after row, with each pixel's channels together.
//
// All sums are exact, and each is scaled by one multiplication, so every CPU gives the same bytes.
struct Convolution {
  static constexpr int kChannelBlock = 16;
  // Two products then fit 16 bits, which x86 without VNNI needs.
  static constexpr int kLargestWeight = 64;

  // The first pixel's window, and the bytes from one row of it to the next.
  const uint8_t* input = nullptr;
  ptrdiff_t input_row = 0;
  int window_rows = 0;
  // A row of the window, in fours of bytes.
  int window_quads = 0;
  // From one window to the next, across and down.
  ptrdiff_t window_step = 0;
  ptrdiff_t window_row_step = 0;

  int width = 0;
  int height = 0;
  // A multiple of kChannelBlock.
  int channels = 0;
  // For each quad of the window, each channel's four weights.
  const int8_t* weights = nullptr;
  const int32_t* biases = nullptr;
  const float* scales = nullptr;
  // If set, the pixel this far into each window is added, times its channel's weight.
  const int32_t* shortcut_weights = nullptr;
  ptrdiff_t shortcut_offset = 0;

  // Results are rounded and clamped to `bytes`, or else written to `floats` as they are.
  uint8_t* bytes = nullptr;
  float* floats = nullptr;
  ptrdiff_t output_row = 0;
};

void Convolve(const Convolution& job);

}  // namespace mien

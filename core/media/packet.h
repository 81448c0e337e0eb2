#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mien {

struct Fraction {
  int numerator = 0;
  int denominator = 1;
};

using DisplayMatrix = std::array<int32_t, 9>;

// What a decoder must know beside the packets. The fields follow FFmpeg's.
struct VideoFormat {
  // FFmpeg's name for the codec, such as "h264".
  std::string codec;
  std::string extra_data;
  Fraction time_base;
  std::optional<DisplayMatrix> display_matrix;
  Fraction pixel_aspect;
  std::optional<bool> full_range;
  bool interlaced = false;
  // Only for codecs whose packets do not describe themselves, such as raw video.
  int width = 0;
  int height = 0;
  int pixel_format = -1;
  int bits_per_sample = 0;
  uint32_t codec_tag = 0;
};

// One compressed frame. It does not own its data.
struct Packet {
  std::string_view data;
  std::optional<int64_t> pts;
  std::optional<int64_t> dts;
  int64_t duration = 0;
  bool key = false;
  bool discard = false;
  // Where they change: what replaces VideoFormat::extra_data, and the colours of 8-bit video.
  std::string_view extra_data;
  std::string_view palette;
  // Between the packet before and this key frame.
  uint64_t frames_left_out = 0;
};

int64_t ToMicroseconds(double ticks, Fraction time_base);

}  // namespace mien

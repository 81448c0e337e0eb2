#pragma once

#include <opencv2/core/mat.hpp>

#include <cstdint>
#include <functional>
#include <memory>

namespace mien {

// A little over 8K, and the 50-megapixel photos of phones.
inline constexpr int64_t kDefaultMaxPixels = 64'000'000;

// An upright picture with square pixels: grey, or BGR if colour was asked for.
struct Frame {
  cv::Mat pixels;
  // From the stream's first frame.
  int64_t timestamp_us = 0;
  // From 1 in a video.
  uint64_t number = 0;
  // Keeps the pixels alive when they are the decoder's own.
  std::shared_ptr<void> owner;
};

struct DecodeOptions {
  int64_t max_pixels = kDefaultMaxPixels;
  bool colour = false;
  // Told each picture's pixel count before memory is taken for it. May throw to refuse.
  std::function<void(int64_t)> admit;

  // Throws unless a picture of this size may be decoded.
  void Check(int64_t width, int64_t height) const;
};

}  // namespace mien

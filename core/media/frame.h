#pragma once

#include <opencv2/core/mat.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace mien {

// A little over 8K, and the 50-megapixel photos of phones.
inline constexpr int64_t kDefaultMaxPixels = 64'000'000;

// The smallest face to look for in a picture, from jaw to jaw: `asked`, or the default if that is
// 0.
float LeastFacePixels(cv::Size picture, int asked);

// An upright picture with square pixels: grey, or BGR if colour was asked for.
struct Frame {
  cv::Mat pixels;
  // From the stream's first frame.
  int64_t timestamp_us = 0;
  // From 1 in a video.
  uint64_t number = 0;
  // Keeps the pixels alive when they are the decoder's own.
  std::shared_ptr<void> owner;
  // The pixels are this many times coarser than the picture: pixel x has its centre at the
  // picture's (x + 0.5) * reduction - 0.5.
  int reduction = 1;
  // The picture's own, where `reduction` is over 1.
  cv::Size unreduced_size;

  // Of the picture, which results refer to.
  cv::Size size() const { return reduction > 1 ? unreduced_size : pixels.size(); }
};

struct DecodeOptions {
  int64_t max_pixels = kDefaultMaxPixels;
  bool colour = false;
  // Told how many bytes a frame needs in all, before they are taken. May throw to refuse.
  std::function<void(int64_t)> admit;
  // If set, a JPEG picture is decoded only as finely as faces of this size need. 0 is the default
  // size, as for LeastFacePixels.
  std::optional<int> min_face_pixels;

  // Throws unless a picture of this size may be decoded, by a decoder that holds `held_bytes`
  // besides the frame that it gives.
  void Check(int64_t width, int64_t height, int64_t held_bytes = 0, int reduction = 1) const;
};

}  // namespace mien

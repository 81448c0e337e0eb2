#pragma once

#include <functional>

#include "core/media/frame_selection.h"
#include "core/media/video_decoder.h"

namespace mien {

// Decodes a video, says which of its frames are selected, and stops at the selection's end.
class VideoFrames {
 public:
  using Handler = std::function<void(const Frame& frame, bool selected)>;

  VideoFrames(const VideoFormat& format, FrameSelector selector, const DecodeOptions& options = {},
              int cores = 1)
      : decoder_(format, options, cores), selector_(selector) {}

  bool is_past_end() const { return past_end_; }

  // No packet drains the decoder. Returns Decoded::damage.
  std::string Decode(const std::optional<Packet>& packet, const Handler& handle) {
    if (past_end_) return {};
    const Decoded decoded = decoder_.Decode(packet);
    for (const Frame& frame : decoded.frames) {
      past_end_ = selector_.IsPastEnd(frame.timestamp_us);
      handle(frame, selector_.Takes(frame.timestamp_us));
    }
    return decoded.damage;
  }

 private:
  VideoDecoder decoder_;
  FrameSelector selector_;
  bool past_end_ = false;
};

}  // namespace mien

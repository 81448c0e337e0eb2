#pragma once

#include <memory>
#include <vector>

#include "core/media/frame.h"
#include "core/media/packet.h"

namespace mien {

struct Decoded {
  std::vector<Frame> frames;
  // Why a frame is missing or partly wrong, if one is. Later packets may still follow.
  std::string damage;
};

// What a decoder makes of damage depends on its threads, and with several it may not even report
// it. So one that has several throws this at any sign of damage, before it gives a frame that could
// differ, and the caller starts again with one.
struct NeedsOneThread {};

// Turns one stream's packets into upright frames, in presentation order.
// Their times rise, also through joined recordings.
// Never share one between streams: a damaged frame shows parts of earlier ones.
class VideoDecoder {
 public:
  // With one core, all work is done on the calling thread. With more, the same frames come later.
  explicit VideoDecoder(const VideoFormat& format, DecodeOptions options = {}, int cores = 1);
  ~VideoDecoder();

  // No packet ends the stream, and gives the frames that were held back for reordering. Throws what
  // the options refuse with.
  Decoded Decode(const std::optional<Packet>& packet);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// All that a fresh decoder makes of one packet.
Decoded DecodeAlone(const VideoFormat& format, const Packet& packet, const DecodeOptions& options);

}  // namespace mien

#pragma once

#include <functional>
#include <memory>

#include "core/media/frame.h"
#include "core/media/packet.h"

namespace mien {

// Turns one stream's packets into upright frames, in presentation order, on the calling thread.
// Never share one between streams: a damaged frame shows parts of earlier ones.
class VideoDecoder {
 public:
  using FrameHandler = std::function<void(Frame)>;

  explicit VideoDecoder(const VideoFormat& format, DecodeOptions options = {});
  ~VideoDecoder();

  // Throws if the packet is damaged, after handing over what could be decoded. Later packets may
  // still follow.
  void Decode(const Packet& packet, const FrameHandler& handle);
  // Hands over the frames that were held back for reordering.
  void Drain(const FrameHandler& handle);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mien

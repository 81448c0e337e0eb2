#pragma once

#include <deque>
#include <optional>

#include "core/demux/packet_skipper.h"
#include "core/media/video_decoder.h"

namespace mien {

// A source's frames, decoded one at a time.
class FrameReader {
 public:
  // The demuxer must outlive the reader. Frames before `start_us` may be left out.
  explicit FrameReader(Demuxer& demuxer, const DecodeOptions& options = {}, int64_t start_us = 0);

  // Damage is thrown at the end, after every frame that could be decoded.
  std::optional<Frame> Next();
  // Of the first packet so far that was lost or could not be decoded.
  const std::string& damage() const { return damage_; }

 private:
  PacketSkipper packets_;
  VideoDecoder decoder_;
  bool skips_;
  bool has_times_;
  std::deque<Frame> ready_;
  std::string damage_;
  std::string read_failure_;
  bool ended_ = false;
};

// A picture file of any format.
Frame ReadPicture(const Path& path, const DecodeOptions& options = {});

}  // namespace mien

#pragma once

#include <deque>
#include <exception>
#include <optional>

#include "core/demux/demuxer.h"
#include "core/media/video_decoder.h"

namespace mien {

// A source's frames, decoded one at a time.
class FrameReader {
 public:
  // The demuxer must outlive the reader.
  explicit FrameReader(Demuxer& demuxer, const DecodeOptions& options = {});

  // Damage is thrown at the end, after every frame that could be decoded.
  std::optional<Frame> Next();

 private:
  Demuxer& demuxer_;
  VideoDecoder decoder_;
  std::deque<Frame> ready_;
  std::exception_ptr damage_;
  bool ended_ = false;
};

// A picture file of any format.
Frame ReadPicture(const Path& path, const DecodeOptions& options = {});

}  // namespace mien

#include "core/demux/frame_reader.h"

#include <utility>

#include "core/base/error.h"
#include "core/demux/picture_tags.h"
#include "core/media/picture.h"

namespace mien {

FrameReader::FrameReader(Demuxer& demuxer, const DecodeOptions& options, int64_t start_us)
    : packets_(demuxer, start_us),
      decoder_(demuxer.format(), options),
      skips_(start_us > 0),
      has_times_(demuxer.has_times()) {}

std::optional<Frame> FrameReader::Next() {
  while (ready_.empty() && !ended_) {
    std::optional<Packet> packet;
    try {
      packet = packets_.Next();
    } catch (const Error& error) {
      read_failure_ = error.what();
    }
    const Decoded decoded = decoder_.Decode(packet);
    ready_.assign(decoded.frames.begin(), decoded.frames.end());
    if (damage_.empty()) damage_ = decoded.damage;
    if (damage_.empty() && !skips_ && packet && packet->frames_left_out > 0)
      damage_ = "the video is damaged: frames are missing";
    ended_ = !packet || (!has_times_ && !damage_.empty());
  }
  if (ready_.empty()) {
    if (read_failure_.empty() && damage_.empty()) return std::nullopt;
    throw Error("{}", read_failure_.empty() ? damage_ : read_failure_);
  }
  Frame frame = std::move(ready_.front());
  ready_.pop_front();
  return frame;
}

Frame ReadPicture(const Path& path, const DecodeOptions& options) {
  const std::string bytes = ReadFile(path);
  if (IsJpegOrPng(bytes)) return DecodePicture(bytes, options);
  const Orientation orientation = CheckPictureTags(bytes);
  Demuxer demuxer(path);
  VideoFormat format = demuxer.format();
  // Only some versions of FFmpeg read it.
  format.display_matrix.reset();
  const Decoded decoded = DecodeAlone(format, demuxer.Next().value_or(Packet()), options);
  if (decoded.frames.empty() || !decoded.damage.empty()) {
    throw Error("the picture is damaged, far too large, an animated WebP or a floating-point TIFF");
  }
  Frame frame = decoded.frames.front();
  frame.pixels = MakeUpright(frame.pixels, orientation, {}, options);
  return frame;
}

}  // namespace mien

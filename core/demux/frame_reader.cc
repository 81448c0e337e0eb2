#include "core/demux/frame_reader.h"

#include <utility>

#include "core/base/error.h"
#include "core/media/exif.h"
#include "core/media/picture.h"

namespace mien {

FrameReader::FrameReader(Demuxer& demuxer, const DecodeOptions& options, int64_t start_us)
    : packets_(demuxer, start_us), decoder_(demuxer.format(), options) {}

std::optional<Frame> FrameReader::Next() {
  while (ready_.empty() && !ended_) {
    std::optional<Packet> packet;
    try {
      packet = packets_.Next();
    } catch (const Error& error) {
      read_failure_ = error.what();
    }
    ended_ = !packet;
    const Decoded decoded = decoder_.Decode(packet);
    ready_.assign(decoded.frames.begin(), decoded.frames.end());
    if (damage_.empty()) damage_ = decoded.damage;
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
  const ExifTags tiff = ExifTags::Read(bytes);
  // FFmpeg would give a black picture, and no error.
  if (tiff.jpeg_compressed)
    throw Error("it is a TIFF with JPEG compression; save it as JPEG or PNG");

  Demuxer demuxer(path);
  const Decoded decoded = DecodeAlone(demuxer.format(), demuxer.Next().value_or(Packet()), options);
  if (decoded.frames.empty() || !decoded.damage.empty()) {
    throw Error("the picture is damaged, far too large, an animated WebP or a floating-point TIFF");
  }
  Frame frame = decoded.frames.front();
  frame.pixels = MakeUpright(frame.pixels, tiff.orientation.value_or(Orientation()), {}, options);
  return frame;
}

}  // namespace mien

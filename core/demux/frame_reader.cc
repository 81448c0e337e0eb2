#include "core/demux/frame_reader.h"

#include <utility>

#include "core/base/error.h"
#include "core/media/picture.h"

namespace mien {

FrameReader::FrameReader(Demuxer& demuxer, const DecodeOptions& options)
    : demuxer_(demuxer), decoder_(demuxer.format(), options) {}

std::optional<Frame> FrameReader::Next() {
  const auto keep = [this](Frame frame) { ready_.push_back(std::move(frame)); };
  const auto noting_damage = [this](const auto& step) {
    try {
      step();
    } catch (const LimitError&) {
      throw;
    } catch (const Error&) {
      if (!damage_) damage_ = std::current_exception();
    }
  };
  while (ready_.empty() && !ended_) {
    std::optional<Packet> packet;
    noting_damage([&] { packet = demuxer_.Next(); });
    ended_ = !packet;
    noting_damage([&] { packet ? decoder_.Decode(*packet, keep) : decoder_.Drain(keep); });
  }
  if (ready_.empty()) {
    if (damage_) std::rethrow_exception(std::exchange(damage_, nullptr));
    return std::nullopt;
  }
  Frame frame = std::move(ready_.front());
  ready_.pop_front();
  return frame;
}

Frame ReadPicture(const Path& path, const DecodeOptions& options) {
  if (const std::string bytes = ReadFile(path); IsJpegOrPng(bytes)) {
    return DecodePicture(bytes, options);
  }
  Demuxer demuxer(path);
  std::optional<Frame> frame = FrameReader(demuxer, options).Next();
  if (!frame) throw Error("it holds no picture");
  return *std::move(frame);
}

}  // namespace mien

#include "core/demux/packet_skipper.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/media/video_decoder.h"

namespace mien {
namespace {

// VP8 and MPEG-4 have packets that show nothing, and interlaced video may have one for each field.
bool HasAFrameInEachPacket(const VideoFormat& format) {
  static const std::set<std::string> kCodecs = {"h264",  "hevc",   "vp9",   "av1",     "mpeg2video",
                                                "mjpeg", "prores", "dnxhd", "rawvideo"};
  return !format.interlaced && kCodecs.contains(format.codec);
}

// Not so where the picture is refreshed a stripe at a time, or where the headers came only once.
bool DecodesAlone(const VideoFormat& format, const Packet& key) {
  const Decoded decoded = DecodeAlone(format, key, {});
  return decoded.damage.empty() && decoded.frames.size() == 1;
}

bool IsShown(const Packet& packet) { return !packet.discard && !packet.data.empty(); }

}  // namespace

PacketSkipper::PacketSkipper(Demuxer& demuxer, int64_t start_us)
    : demuxer_(demuxer),
      start_us_(start_us),
      may_skip_(start_us > 0 && HasAFrameInEachPacket(demuxer.format())) {}

std::optional<Packet> PacketSkipper::Next() {
  if (held_.empty()) {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    std::optional<Packet> packet = demuxer_.Next();
    may_skip_ = may_skip_ && packet && NoteTime(*packet);
    if (!may_skip_ || !packet) return packet;
    if (!packet->key || !has_frame_) {
      has_key_ = has_key_ || packet->key;
      has_frame_ = has_frame_ || (has_key_ && IsShown(*packet));
      return packet;
    }
    may_skip_ = false;
    if (!DecodesAlone(demuxer_.format(), *packet)) return packet;
    Hold(*packet);
    Skip();
  }
  given_ = std::move(held_.front());
  held_.pop_front();
  given_.packet.data = given_.data;
  given_.packet.extra_data = given_.extra_data;
  given_.packet.palette = given_.palette;
  return given_.packet;
}

bool PacketSkipper::NoteTime(const Packet& packet) {
  if (!packet.pts) return false;
  if (!IsShown(packet)) return true;
  // The first frame that can be decoded is no earlier, so no frame is taken for earlier than it is.
  earliest_pts_ = std::min(earliest_pts_, *packet.pts);
  latest_pts_ = std::max(latest_pts_, *packet.pts);
  const double ticks = static_cast<double>(latest_pts_) - static_cast<double>(earliest_pts_);
  return ToMicroseconds(ticks, demuxer_.format().time_base) <= start_us_;
}

void PacketSkipper::Hold(const Packet& packet) {
  held_.push_back({packet, std::string(packet.data), std::string(packet.extra_data),
                   std::string(packet.palette)});
}

void PacketSkipper::Skip() {
  constexpr size_t kMostHeldBytes = 256 << 20;
  uint64_t left_out = 0;
  // The last of these must reach the decoder, wherever it came.
  std::string extra_data = held_.front().extra_data;
  std::string palette = held_.front().palette;
  try {
    for (size_t bytes = 0; bytes < kMostHeldBytes; bytes += held_.back().data.size()) {
      const std::optional<Packet> packet = demuxer_.Next();
      if (!packet) break;
      const int64_t latest_before = latest_pts_;
      const bool before_start = NoteTime(*packet);
      if (!packet->extra_data.empty()) extra_data = packet->extra_data;
      if (!packet->palette.empty()) palette = packet->palette;
      const bool is_new_start = before_start && packet->key && latest_pts_ > latest_before;
      if (is_new_start) {
        for (const HeldPacket& held : held_)
          left_out += held.packet.frames_left_out + (IsShown(held.packet) ? 1 : 0);
        held_.clear();
        bytes = 0;
      }
      Hold(*packet);
      if (is_new_start)
        std::tie(held_[0].extra_data, held_[0].palette) = std::tie(extra_data, palette);
      if (!before_start) break;
    }
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
  if (left_out > 0) StartAtHeldKey(left_out);
}

void PacketSkipper::StartAtHeldKey(uint64_t left_out) {
  // In an open group, the frames that are shown before the key frame need the group before it.
  Packet& key = held_.front().packet;
  for (HeldPacket& held : held_) {
    if (!held.packet.pts || held.packet.pts >= key.pts || !IsShown(held.packet)) continue;
    held.packet.discard = true;
    ++left_out;
  }
  key.frames_left_out += left_out;
}

}  // namespace mien

#include "core/demux/framing_rules.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <bit>
#include <cctype>
#include <map>
#include <utility>

namespace mien {
namespace {

using namespace std::string_view_literals;

// Keeps sums of sizes from overflowing.
constexpr uint64_t kLargestSize = uint64_t{1} << 56;

int64_t Bounded(uint64_t size) { return static_cast<int64_t>(std::min(size, kLargestSize)); }

std::string_view TextAt(const uint8_t* bytes, size_t size = 4) {
  return {reinterpret_cast<const char*>(bytes), size};
}

bool IsPrintable(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

// After a file that has ended properly there may be anything, such as a camera's notes.
bool IsPastStatedEnd(int64_t place, const FramingReport& report) {
  return report.stated_size > 0 && place >= report.stated_size;
}

// Packets of one size, each with a sync byte and a count of its stream's packets.
class TransportStreamRule : public FramingRule {
 public:
  static constexpr char kSync = 0x47;

  // A capture may begin in the middle of a packet.
  TransportStreamRule(int64_t first_sync, int64_t stride)
      : stride_(stride),
        prefix_(stride == 192 ? 4 : 0),
        first_((first_sync - prefix_ + stride) % stride) {}

  bool is_transport_stream() const override { return true; }
  size_t header_bytes() const override { return prefix_ + kPacketBytes; }

  int64_t Step(const uint8_t* header, int64_t place, FramingReport& report) override {
    if (place < first_) return first_;
    const uint8_t* packet = header + prefix_;
    if (packet[0] != kSync) return kBroken;
    if ((packet[3] & 0x10) == 0) return stride_;  // No payload.
    const int stream = AV_RB16(packet + 1) & 0x1FFF;
    const bool starts_frame = (packet[1] & 0x40) != 0;
    const int options_bytes = (packet[3] & 0x20) != 0 ? 1 + packet[4] : 0;
    const int count = packet[3] & 15;
    if (starts_frame && options_bytes + 8 <= kPacketBytes &&
        AV_RB32(packet + 4 + options_bytes) >> 4 == 0x1E) {
      video_counts_.emplace(stream, count);
    }
    const auto video = video_counts_.find(stream);
    if (video == video_counts_.end()) return stride_;
    if ((packet[1] & 0x80) != 0) return kBroken;  // The receiver could not correct it.
    const bool announced = options_bytes > 1 && (packet[5] & 0x80) != 0;
    // A packet may be sent twice.
    if (((count - std::exchange(video->second, count)) & 15) <= 1 || announced) return stride_;
    if (!starts_frame) return kBroken;
    report.seams.insert(place);
    return stride_;
  }

 private:
  static constexpr int kPacketBytes = 188;

  int64_t stride_;
  int64_t prefix_;
  int64_t first_;
  std::map<int, int> video_counts_;
};

class ProgramStreamRule : public FramingRule {
 public:
  size_t header_bytes() const override { return 14; }

  int64_t Step(const uint8_t* header, int64_t place, FramingReport& report) override {
    // A Video CD has empty sectors, and 20 zeros after each pack of sound.
    constexpr int64_t kSectorBytes = 2324;
    if (AV_RB24(header) != 1) {
      if (ended_) return kEnough;
      if (header[0] == 0 && ++zeros_ < 100 * kSectorBytes) return 1;
    } else if (header[3] >= 0xB9 && (zeros_ % kSectorBytes == 0 || zeros_ % kSectorBytes == 20)) {
      zeros_ = 0;
      ended_ = header[3] == 0xB9;
      if (ended_) return 4;
      if (header[3] != 0xBA) return 6 + AV_RB16(header + 4);
      return header[4] >> 6 == 1 ? 14 + (header[13] & 7) : 12;
    }
    report.broken_at = place - zeros_;
    return kBroken;
  }

 private:
  int64_t zeros_ = 0;
  bool ended_ = false;
};

class AviRule : public FramingRule {
 public:
  size_t header_bytes() const override { return 12; }

  int64_t Step(const uint8_t* header, int64_t place, FramingReport& report) override {
    const int64_t size = AV_RL32(header + 4);
    if (TextAt(header) == "RIFF") {
      // One that was written to a pipe has no size.
      report.stated_size = size > 0 && size < UINT32_MAX ? place + 8 + size : 0;
      return 12;
    }
    if (IsPastStatedEnd(place, report)) return kEnough;
    if (report.stated_size > 0 && place + 8 + size > report.stated_size) return kBroken;
    const std::string_view id = TextAt(header);
    if (id == "LIST" && (TextAt(header + 8) == "movi" || TextAt(header + 8) == "rec ")) {
      among_frames_ = true;
      return 12;
    }
    if (id == "LIST" && (TextAt(header + 8) == "hdrl" || TextAt(header + 8) == "strl")) return 12;
    // A frame's id begins with the number of its stream.
    const bool plausible = (std::isxdigit(header[0]) != 0 && std::isxdigit(header[1]) != 0) ||
                           id.starts_with("ix") || id == "idx1" || id == "JUNK" || id == "LIST";
    if (!IsPrintable(id) || (among_frames_ && !plausible)) return kBroken;
    among_frames_ = among_frames_ && id != "idx1";
    return 8 + size + size % 2;
  }

 private:
  bool among_frames_ = false;
};

class MatroskaRule : public FramingRule {
 public:
  size_t header_bytes() const override { return 12; }

  int64_t Step(const uint8_t* header, int64_t place, FramingReport& report) override {
    constexpr uint32_t kStart = 0x1A45DFA3;
    constexpr uint32_t kSegment = 0x18538067;
    constexpr uint32_t kCluster = 0x1F43B675;
    const uint32_t id = AV_RB32(header);
    if (id == kStart) report.stated_size = 0;
    if (IsPastStatedEnd(place, report)) return kEnough;
    // The leading zeros of each number give its length.
    const int id_bytes = 1 + std::countl_zero(header[0]);
    if (id_bytes > 4 || header[id_bytes] == 0) return kBroken;
    const int size_bytes = 1 + std::countl_zero(header[id_bytes]);
    const uint64_t unknown = (uint64_t{1} << 7 * size_bytes) - 1;
    const uint64_t size = AV_RB64(header + id_bytes) >> 8 * (8 - size_bytes) & unknown;
    const int64_t whole = id_bytes + size_bytes + Bounded(size);
    if (id == kSegment && size != unknown) report.stated_size = place + whole;
    if (id == kSegment || id == kCluster) return id_bytes + size_bytes;
    return size == unknown ? kEnough : whole;
  }
};

// An index says where an MP4's frames are, so this matters mostly for fragments.
class Mp4Rule : public FramingRule {
 public:
  size_t header_bytes() const override { return 16; }

  int64_t Step(const uint8_t* header, int64_t place, FramingReport& report) override {
    const std::string_view type = TextAt(header + 4);
    if (type == "ftyp" && place > 0) report.second_file_at = place;
    fragmented_ = (fragmented_ || type == "moof") && type != "mfra";
    if (type == "moof" || type == "traf") return 8;
    const int64_t size = AV_RB32(header) == 1 ? Bounded(AV_RB64(header + 8)) : AV_RB32(header);
    if (!IsPrintable(type)) return fragmented_ ? kBroken : kEnough;
    const bool known =
        "ftyp moov mdat free skip wide sidx styp mfra"sv.find(type) != std::string::npos;
    return size < 8 || (!known && !fragmented_) ? kEnough : size;
  }

 private:
  bool fragmented_ = false;
};

class FlvRule : public FramingRule {
 public:
  size_t header_bytes() const override { return 11; }

  int64_t Step(const uint8_t* header, int64_t place, FramingReport& report) override {
    if (TextAt(header, 3) == "FLV") {
      if (place > 0) report.second_file_at = place;
      return int64_t{4} + AV_RB32(header + 5);
    }
    const int type = header[0] & 31;
    return type == 8 || type == 9 || type == 15 || type == 18 ? 15 + AV_RB24(header + 1) : kBroken;
  }
};

class OggRule : public FramingRule {
 public:
  size_t header_bytes() const override { return 27 + 255; }

  int64_t Step(const uint8_t* header, int64_t /*place*/, FramingReport& report) override {
    if (TextAt(header) != "OggS") return report.awaits_ending ? kBroken : kEnough;
    if ((header[5] & 2) != 0) ++open_streams_;
    if ((header[5] & 4) != 0) --open_streams_;
    report.awaits_ending = open_streams_ > 0;
    int64_t size = 27 + header[26];
    for (int segment = 0; segment < header[26]; ++segment) size += header[27 + segment];
    return size;
  }

 private:
  int64_t open_streams_ = 0;
};

// Objects are told by the first bytes of their ids.
class AsfRule : public FramingRule {
 public:
  static constexpr std::string_view kHeader = "\x30\x26\xB2\x75";

  size_t header_bytes() const override { return 100; }

  int64_t Step(const uint8_t* header, int64_t place, FramingReport& report) override {
    constexpr std::string_view kProperties = "\xA1\xDC\xAB\x8C";
    constexpr std::string_view kData = "\x36\x26\xB2\x75";
    constexpr std::string_view kIndex = "\x90\x08\x00\x33"sv;
    if (first_packet_ > 0) {
      if (TextAt(header) == kHeader) report.second_file_at = place;
      has_index_ = has_index_ || TextAt(header) == kIndex;
      if (TextAt(header) == kIndex) return std::max<int64_t>(24, Bounded(AV_RL64(header + 16)));
      if (has_index_ || report.second_file_at || IsPastStatedEnd(place, report) ||
          packet_bytes_ == 0)
        return kEnough;
      if (AV_RB24(header) == 0x820000) return packet_bytes_;
      // Not every writer begins its packets so.
      return place == first_packet_ && AV_RB32(header) != 0 ? kEnough : kBroken;
    }
    const int64_t size = Bounded(AV_RL64(header + 16));
    if (TextAt(header) == kHeader) return 30;
    if (TextAt(header) == kProperties) {
      broadcast_ = (header[88] & 1) != 0;
      packet_bytes_ = AV_RL32(header + 92);
    }
    if (TextAt(header) != kData) return size < 24 ? kEnough : size;
    if (!broadcast_ && size > 50) report.stated_size = place + size;
    first_packet_ = place + 50;
    return 50;
  }

 private:
  bool broadcast_ = false;
  bool has_index_ = false;
  int64_t packet_bytes_ = 0;
  int64_t first_packet_ = 0;
};

class MxfRule : public FramingRule {
 public:
  static constexpr std::string_view kKey = "\x06\x0E\x2B\x34";

  size_t header_bytes() const override { return 25; }

  int64_t Step(const uint8_t* header, int64_t /*place*/, FramingReport& report) override {
    constexpr std::string_view kFooter = "\x02\x05\x01\x01\x0D\x01\x02\x01\x01\x04";
    if (TextAt(header) != kKey) return kBroken;
    report.awaits_ending = TextAt(header + 4, kFooter.size()) != kFooter;
    if (!report.awaits_ending) return kEnough;
    if (header[16] < 0x80) return 17 + header[16];
    const int size_bytes = header[16] & 0x7F;
    if (size_bytes < 1 || size_bytes > 8) return kBroken;
    return 17 + size_bytes + Bounded(AV_RB64(header + 17) >> 8 * (8 - size_bytes));
  }
};

class IvfRule : public FramingRule {
 public:
  size_t header_bytes() const override { return 12; }

  int64_t Step(const uint8_t* header, int64_t place, FramingReport& /*report*/) override {
    if (place == 0) return 32;
    return AV_RL32(header) == 0 ? kBroken : int64_t{12} + AV_RL32(header);
  }
};

// FFmpeg finds its way into some files whose start is wiped.
class WipedStartRule : public FramingRule {
 public:
  size_t header_bytes() const override { return 1; }
  int64_t Step(const uint8_t* /*header*/, int64_t /*place*/, FramingReport& /*report*/) override {
    return kBroken;
  }
};

std::unique_ptr<FramingRule> TransportStreamRuleFor(std::string_view start) {
  for (const size_t stride : {188, 192, 204}) {
    for (size_t first = 0; first < stride; ++first) {
      const auto is_sync = [&](size_t packet) {
        const size_t at = first + packet * stride;
        return at < start.size() && start[at] == TransportStreamRule::kSync;
      };
      if (is_sync(0) && is_sync(1) && is_sync(2) && is_sync(3))
        return std::make_unique<TransportStreamRule>(first, stride);
    }
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<FramingRule> FramingRule::For(std::string_view start) {
  if (start.size() < 16) return nullptr;
  if (start.starts_with("RIFF") && start.substr(8, 4) == "AVI ") return std::make_unique<AviRule>();
  if (start.starts_with("\x1A\x45\xDF\xA3")) return std::make_unique<MatroskaRule>();
  if (start.substr(4, 4) == "ftyp") return std::make_unique<Mp4Rule>();
  if (start.starts_with("\0\0\1\xBA"sv)) return std::make_unique<ProgramStreamRule>();
  if (start.starts_with("FLV")) return std::make_unique<FlvRule>();
  if (start.starts_with("OggS")) return std::make_unique<OggRule>();
  if (start.starts_with(AsfRule::kHeader)) return std::make_unique<AsfRule>();
  if (start.starts_with(MxfRule::kKey)) return std::make_unique<MxfRule>();
  if (start.starts_with("DKIF")) return std::make_unique<IvfRule>();
  if (std::unique_ptr<FramingRule> rule = TransportStreamRuleFor(start)) return rule;
  if (start.find_first_not_of('\0') >= 16) return std::make_unique<WipedStartRule>();
  return nullptr;
}

}  // namespace mien

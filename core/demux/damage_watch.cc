#include "core/demux/damage_watch.h"

extern "C" {
#include <libavutil/avstring.h>
}

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/base/error.h"
#include "core/demux/demuxer.h"

namespace mien {
namespace {

bool IsOneOf(const AVFormatContext& container, const char* names) {
  // "mov,mp4,m4a" is one demuxer's name.
  const std::string_view name = container.iformat->name;
  return av_match_name(std::string(name.substr(0, name.find(','))).c_str(), names) != 0;
}

// These codecs never have three zeros in a row but as padding before a start code, and their
// decoders take a wiped sector for a plain picture.
bool HasWipedSector(AVCodecID codec, std::string_view data) {
  static const std::string kSector(512, '\0');
  if (codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC) return false;
  if (data.size() > 4 && data.find_first_not_of('\0') == std::string_view::npos) return true;
  const size_t after = data.find_first_not_of('\0', data.find(kSector));
  return after != std::string_view::npos && data[after] != 1;
}

std::optional<int64_t> ShownAt(const Packet& packet) {
  return packet.pts ? packet.pts : packet.dts;
}

const AVIndexEntry* LastEntry(AVStream* stream) {
  return avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
}

}  // namespace

DamageWatch::DamageWatch(AVFormatContext& container, ByteSource& bytes, bool complained)
    : container_(container),
      bytes_(bytes),
      has_times_(IsOneOf(container, "mov,matroska,avi,mpeg,mpegts,flv,asf,ogg,mxf,nut,ivf,dv")) {
  if (!IsOneOf(container, "mpegts")) bytes.RuleOutTransportStream();
  // Ogg's headers are read along with the first frames.
  if (complained && IsOneOf(container, "ogg")) logged_breaks_.insert(0);
  // Later, the demuxer adds what it finds itself.
  for (unsigned i = 0; i < container.nb_streams && IsOneOf(container, "avi"); ++i) {
    const AVIndexEntry* last = LastEntry(container.streams[i]);
    indexed_to_.push_back(last != nullptr ? last->pos : -1);
  }
}

void DamageWatch::Follow(AVStream& video) {
  video_ = &video;
  AVRational rate = video.avg_frame_rate;
  if (rate.num <= 0 || rate.den <= 0 || IsOneOf(container_, "avi"))
    rate = av_guess_frame_rate(&container_, &video, nullptr);
  frame_ticks_ = 1 / (av_q2d(video.time_base) * (rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 30));
  if (std::ssize(indexed_to_) <= video.index || indexed_to_[video.index] < 0) indexed_to_.clear();
}

void DamageWatch::NoteLoggedError(const void* context) {
  // A page of Ogg is checked after all of it is read, which may be past the start of the next.
  const int64_t lag = IsOneOf(container_, "ogg") ? 1 << 16 : 0;
  // The others log errors about whole files too.
  if (context == &container_ && IsOneOf(container_, "matroska,flv,nut,asf,ogg"))
    logged_breaks_.insert(std::max<int64_t>(0, avio_tell(container_.pb) - lag));
}

void DamageWatch::NoteOtherPacket(const AVPacket& read) {
  if (container_.streams[read.stream_index]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
    other_video_starts_.emplace(read.stream_index, read.pos);
}

DamageWatch::Verdict DamageWatch::Judge(const AVPacket& read, Packet& packet) {
  // A few empty frames are in order. Many in a row are a wiped table of sizes.
  constexpr int64_t kMostEmptyPackets = 16;
  empty_packets_ = packet.data.empty() ? empty_packets_ + 1 : 0;
  const bool is_bad = ((read.flags & AV_PKT_FLAG_CORRUPT) != 0 && !IsOneOf(container_, "mpegts")) ||
                      HasWipedSector(video_->codecpar->codec_id, packet.data) ||
                      (empty_packets_ > kMostEmptyPackets && IsOneOf(container_, "mov"));
  const bool follows_loss = FollowsLoss(read, packet);
  if (follows_loss || is_bad) {
    if (!damage_seconds_) damage_seconds_ = SecondsSoFar();
    // These count packets to tell the time. And times count from the first frame.
    const bool counts = !has_times_ || IsOneOf(container_, "mxf,ogg") ||
                        (IsOneOf(container_, "avi") && indexed_to_.empty());
    if (counts || !first_time_) return Verdict::kStop;
    awaits_key_ = true;
  }
  const std::optional<int64_t> time = ShownAt(packet);
  if (awaits_key_) {
    // A packet that has no place of its own has no time of its own either.
    if (is_bad || !packet.key || !time || read.pos < 0 || *time <= latest_time_) {
      ++dropped_;
      return Verdict::kDrop;
    }
    Resume(*time, packet);
  } else if (packet.key) {
    resumed_at_key_ = false;
  }
  // FFmpeg hides the first frames of a second file, since their times go back.
  if (const auto second = bytes_.CheckUpTo(0).second_file_at; second && read.pos > second)
    packet.discard = false;
  if (!packet.discard) last_shown_place_ = last_place_;
  if (!time) first_time_ = first_time_.value_or(0);
  if (time && !packet.discard) NoteShown(*time, packet);
  return Verdict::kKeep;
}

void DamageWatch::NoteShown(int64_t time, Packet& packet) {
  if (!first_time_) first_time_ = time;
  if (packet.key) {
    if (time < latest_time_ && shown_since_key_ > 0)
      ticks_before_ += static_cast<double>(latest_time_) - static_cast<double>(time) + frame_ticks_;
    latest_time_ = key_time_ = time;
    shown_since_key_ = 0;
  }
  latest_time_ = std::max(latest_time_, time);
  if (time >= key_time_) ++shown_since_key_;
  // In an open group, frames that are shown before the key frame need the group before it.
  if (time < key_time_ && resumed_at_key_) packet.discard = true;
}

void DamageWatch::Resume(int64_t time, Packet& packet) {
  constexpr double kMostFrames = 1e9;
  const double ticks = static_cast<double>(time) - static_cast<double>(key_time_);
  const int64_t by_time = std::llround(std::min(ticks / frame_ticks_, kMostFrames));
  packet.frames_left_out = std::max(by_time - shown_since_key_, std::exchange(dropped_, 0));
  resumed_at_key_ = packet.frames_left_out > 0;
  awaits_key_ = false;
}

bool DamageWatch::FollowsLoss(const AVPacket& read, Packet& packet) {
  last_end_ = (read.pos >= 0 ? read.pos : last_end_) + read.size;
  last_place_ = std::max(last_place_, read.pos);
  if (!indexed_to_.empty()) return FollowsLossByIndex(read, packet);
  const std::optional<int64_t> before = std::exchange(last_dts_, packet.dts);
  const double step =
      before && packet.dts ? static_cast<double>(*packet.dts) - static_cast<double>(*before) : 0;
  // Film on video alternates frames of two and three fields.
  const bool after_gap =
      step > 1.75 * frame_ticks_ && step * av_q2d(video_->time_base) < kLongestGapSeconds;
  const bool after_seam = FollowsBadSeam(read, after_gap);
  // Framing is checked only up to its first break.
  return FollowsBreak(last_end_) || after_seam ||
         (after_gap && damage_seconds_ && IsOneOf(container_, "mpeg,mpegts"));
}

bool DamageWatch::FollowsBreak(int64_t end) {
  const std::optional<int64_t> broken_at = bytes_.CheckUpTo(end).broken_at;
  const auto logged = logged_breaks_.upper_bound(checked_to_);
  bool found = false;
  for (const int64_t place :
       {broken_at.value_or(-1), logged != logged_breaks_.end() ? *logged : -1}) {
    found = found || (place > checked_to_ && place < end);
  }
  if (found) checked_to_ = end - 1;
  return found;
}

bool DamageWatch::FollowsBadSeam(const AVPacket& read, bool after_gap) {
  // The demuxer's places are early by what some packets have in addition.
  constexpr int64_t kSlackBytes = 16;
  const std::set<int64_t>& seams = bytes_.CheckUpTo(last_end_).seams;
  const auto seam = seams.upper_bound(seams_checked_to_);
  if (seam == seams.end() || *seam > read.pos + kSlackBytes) return false;
  seams_checked_to_ = read.pos + kSlackBytes;
  // Otherwise it is a joint.
  return after_gap || (read.flags & AV_PKT_FLAG_KEY) == 0;
}

bool DamageWatch::FollowsLossByIndex(const AVPacket& read, Packet& packet) {
  constexpr int64_t kChunkHeaderBytes = 8;
  const int64_t place = read.pos - kChunkHeaderBytes;
  if (!packet.dts || read.pos < 0 || place > indexed_to_[video_->index]) return false;
  const auto entry_at = [&](int i) { return avformat_index_get_entry(video_, i); };
  const auto numbers = std::views::iota(0, avformat_index_get_entries_count(video_));
  const auto found =
      std::ranges::partition_point(numbers, [&](int i) { return entry_at(i)->pos < place; });
  const AVIndexEntry* entry = found != numbers.end() ? entry_at(*found) : nullptr;
  const bool listed = entry != nullptr && entry->pos == place;
  // The demuxer has counted fewer packets than the index has before this one.
  const bool lost = listed && entry->timestamp - *packet.dts > index_shift_;
  if (lost) index_shift_ = entry->timestamp - *packet.dts;
  if (index_shift_ == 0) return false;
  *packet.dts += index_shift_;
  if (packet.pts) *packet.pts += index_shift_;
  packet.key = listed && (entry->flags & AVINDEX_KEYFRAME) != 0;
  return lost;
}

double DamageWatch::SecondsSoFar() const {
  if (!first_time_) return 0;
  const double ticks =
      ticks_before_ + static_cast<double>(latest_time_) - static_cast<double>(*first_time_);
  return std::max(0.0, ticks * av_q2d(video_->time_base));
}

void DamageWatch::CheckEnd(bool stopped) {
  if (!stopped) {
    const FramingReport& framing = bytes_.CheckAll();
    CheckLength();
    const bool broken = indexed_to_.empty() ? framing.broken_at || !logged_breaks_.empty()
                                            : last_place_ < indexed_to_[video_->index];
    if (broken && !damage_seconds_) damage_seconds_ = SecondsSoFar();
    const auto starts_later = [&](const auto& other) { return other.second > last_place_; };
    if (framing.second_file_at > last_shown_place_ ||
        (IsOneOf(container_, "mpegts") && std::ranges::any_of(other_video_starts_, starts_later))) {
      throw Error("a second recording is joined to it after {:.1f} s, and only the first was read",
                  SecondsSoFar());
    }
  }
  if (!first_time_ && !damage_seconds_)
    throw Error("the video is empty or damaged: it has no frame");
  CheckBefore(INFINITY);
}

void DamageWatch::CheckBefore(double seconds) const {
  // With B-frames, some of what was lost is shown before the latest frame that came.
  constexpr double kReorderingSeconds = 0.5;
  if (damage_seconds_ && *damage_seconds_ - kReorderingSeconds < seconds)
    throw Error("the video is damaged or cut short: frames are missing after {:.1f} s",
                *damage_seconds_);
}

void DamageWatch::CheckLength() const {
  const FramingReport& framing = bytes_.CheckUpTo(0);
  const int64_t size = bytes_.size().value_or(0);
  int64_t needed = framing.stated_size;
  if (const AVIndexEntry* last = LastEntry(video_);
      last != nullptr && IsOneOf(container_, "mov,avi"))
    needed = std::max(needed, last->pos + last->size);
  // All their frames have one size, and nothing follows the last.
  const bool has_stub = IsOneOf(container_, "yuv4mpegpipe,dv") && last_end_ != size;
  if (needed > size)
    throw Error("the video is cut short: it has {} bytes of at least {}", size, needed);
  if (has_stub || (framing.awaits_ending && !framing.broken_at))
    throw Error("the video is cut short: it breaks off after {:.1f} s", SecondsSoFar());
}

}  // namespace mien

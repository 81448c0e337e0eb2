#include "core/media/frame_ledger.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mien {

int64_t ToMicroseconds(double ticks, Fraction time_base) {
  constexpr double kFarthest = 1e17;
  const double microseconds = 1e6 * ticks * time_base.numerator / time_base.denominator;
  return std::llround(std::clamp(microseconds, -kFarthest, kFarthest));
}

// Other decoders say when they lose a frame, or have packets that rightly show nothing.
FrameLedger::FrameLedger(const VideoFormat& format)
    : time_base_(format.time_base),
      may_start_late_(format.codec == "h264"),
      one_for_one_(format.codec == "h264" || format.codec == "hevc" ||
                   format.codec == "mpeg1video" || format.codec == "mpeg2video") {}

void FrameLedger::NoteSent(const Packet& packet) {
  // More than reordering and threads hold back together.
  constexpr size_t kMostAwaited = 256;
  if (!packet.pts) one_for_one_ = false;
  const std::optional<int64_t> time = packet.pts ? packet.pts : packet.dts;
  if (packet.key && !entry_time_) entry_time_ = time;
  if (!time || !entry_time_ || *time < *entry_time_ || packet.discard) return;
  awaited_.push_back(*time);
  if (awaited_.size() <= kMostAwaited) return;
  awaited_.pop_front();
  silent_loss_ = silent_loss_ || origin_;
}

void FrameLedger::NoteDrained(uint64_t frames_left_out) {
  if (!awaited_.empty() && (damaged_ || (origin_ && one_for_one_))) {
    silent_loss_ = true;
    if (!origin_) origin_ = static_cast<double>(awaited_.front());
    if (!interlaced_) frames_left_out += awaited_.size();
  }
  Skip(frames_left_out);
  awaited_.clear();
  entry_time_.reset();
}

bool FrameLedger::TakeSilentLoss() {
  return std::exchange(silent_loss_, false) && one_for_one_ && !damaged_;
}

FrameLedger::Entry FrameLedger::Enter(const Arrival& frame) {
  // Each field may have a packet of its own.
  interlaced_ = interlaced_ || frame.interlaced;
  one_for_one_ = one_for_one_ && !interlaced_;
  CountLostBefore(frame);
  return {.number = ++frames_, .timestamp_us = TimestampOf(frame)};
}

void FrameLedger::CountLostBefore(const Arrival& frame) {
  const std::optional<int64_t> time = frame.pts ? frame.pts : frame.time;
  if (!time) return;
  if (std::erase(awaited_, *time) == 0 && counted_twice_ < presumed_lost_) ++counted_twice_;
  // Some whole files have their times out of order, so order counts only after damage.
  if (!damaged_ && (origin_ || !may_start_late_)) return;
  if (damaged_ && !origin_ && !awaited_.empty())
    origin_ = static_cast<double>(std::min(awaited_.front(), *time));
  const size_t earlier = std::erase_if(awaited_, [&](int64_t sent) { return sent < *time; });
  if (!damaged_ || interlaced_) return;
  presumed_lost_ += earlier;
  Skip(earlier);
}

void FrameLedger::Skip(uint64_t frames) {
  const uint64_t repaid = std::min(frames, counted_twice_);
  counted_twice_ -= repaid;
  presumed_lost_ -= repaid;
  frames_ += frames - repaid;
}

int64_t FrameLedger::TimestampOf(const Arrival& frame) {
  const double length = frame.duration > 0 ? static_cast<double>(frame.duration)
                                           : time_base_.denominator / (30.0 * time_base_.numerator);
  double ticks = frame.time ? static_cast<double>(*frame.time) : expected_;
  if (last_ && ticks <= *last_) {
    // A small nudge, so that the next frames keep their own times, if they have any.
    ticks = *last_ + (has_advanced_ ? length / 8 : length);
  } else if (last_) {
    has_advanced_ = true;
  }
  if (!origin_) origin_ = ticks;
  last_ = ticks;
  expected_ = ticks + length;
  return ToMicroseconds(ticks - *origin_, time_base_);
}

}  // namespace mien

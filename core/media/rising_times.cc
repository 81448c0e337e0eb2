#include "core/media/rising_times.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mien {
namespace {

// Less than this is jitter, which must not add up.
constexpr double kSmallestStepSeconds = 0.25;

void Shift(std::optional<int64_t>& time, double ticks) {
  constexpr double kFarthestTicks = 9e18;
  if (!time || ticks == 0) return;
  time =
      std::llround(std::clamp(static_cast<double>(*time) + ticks, -kFarthestTicks, kFarthestTicks));
}

}  // namespace

RisingTimes::RisingTimes(Fraction time_base)
    : ticks_per_second_(1.0 * time_base.denominator / time_base.numerator),
      frame_ticks_(ticks_per_second_ / 30) {}

bool RisingTimes::Mend(Packet& packet, double longest_gap_seconds) {
  bool stepped = false;
  // An edit list gives the packets that it hides any time at all.
  if ((packet.pts || packet.dts) && !packet.discard) {
    const auto time = static_cast<double>(packet.pts ? *packet.pts : *packet.dts);
    const std::optional<double> before = std::exchange(shift_before_, std::nullopt);
    const auto distance = [&](double shift) {
      return std::abs(time + shift - latest_.value_or(0));
    };
    if (before && distance(*before) < distance(shift_)) shift_ = *before;
    stepped = IsStep(packet, time + shift_, longest_gap_seconds);
    if (stepped) shift_before_ = std::exchange(shift_, latest_.value_or(0) + frame_ticks_ - time);
    if (packet.duration > 0) frame_ticks_ = static_cast<double>(packet.duration);
    latest_ = std::max(time + shift_, latest_.value_or(time + shift_));
    last_dts_.reset();
    if (packet.dts) last_dts_ = static_cast<double>(*packet.dts) + shift_;
  }
  Shift(packet.pts, shift_);
  Shift(packet.dts, shift_);
  return stepped;
}

bool RisingTimes::IsStep(const Packet& packet, double time, double longest_gap_seconds) const {
  if (!latest_) return false;
  if (time > *latest_ + longest_gap_seconds * ticks_per_second_) return true;
  const double slack = kSmallestStepSeconds * ticks_per_second_;
  if (time >= *latest_ - slack) return false;
  // B-frames go back too, but they are no key frames, and their decoding times rise.
  return packet.key || (packet.dts && last_dts_ &&
                        static_cast<double>(*packet.dts) + shift_ < *last_dts_ - slack);
}

}  // namespace mien

#include "core/analysis/blink_detector.h"

#include <algorithm>

namespace mien {

std::optional<Blink> BlinkDetector::Update(int64_t time_us, float gap, const Rules& rules) {
  constexpr size_t kMostSamples = 256;
  const auto age = [&](const Sample& sample) {
    return static_cast<float>(time_us - sample.time_us) / 1e6F;
  };
  if (recent_.empty() || age(recent_.back()) > rules.blink_frame_seconds) {
    recent_ = {{time_us, gap}};
    fall_.reset();
    return std::nullopt;
  }
  recent_.push_back({time_us, gap});
  while (age(recent_.front()) > rules.blink_fall_seconds || recent_.size() > kMostSamples)
    recent_.pop_front();
  if (!fall_) {
    const float open = std::ranges::max(recent_, {}, &Sample::gap).gap;
    if (open <= 0 || open - gap <= std::max(rules.blink_least_fall, rules.partial_closure * open))
      return Blink{};
    fall_ = {time_us, open, gap};
  }
  return FollowFall(*fall_, time_us, gap, rules);
}

Blink BlinkDetector::FollowFall(Fall& fall, int64_t time_us, float gap, const Rules& rules) {
  fall.deepest = std::min(fall.deepest, gap);
  const float seconds = static_cast<float>(time_us - fall.time_us) / 1e6F;
  const bool risen = gap - fall.deepest > rules.blink_rebound * (fall.open - fall.deepest);
  const bool late = seconds > rules.blink_longest_seconds;
  const bool newly_risen = risen && !fall.is_blink;
  fall.is_blink = fall.is_blink || risen ||
                  (seconds <= rules.blink_fall_seconds && fall.Closure(gap) > rules.full_closure);
  const bool over = late || (risen && fall.Closure(gap) < rules.partial_closure);
  Blink blink;
  if (fall.is_blink && !late && (newly_risen || !over))
    blink = {true, std::clamp(5 * fall.Closure(newly_risen ? fall.deepest : gap), 1.0F, 5.0F)};
  if (over) {
    // The next blink must fall from where this one ended.
    recent_ = {{time_us, gap}};
    fall_.reset();
  }
  return blink;
}

}  // namespace mien

#include "core/analysis/blink_detector.h"

#include <algorithm>

namespace mien {

bool BlinkDetector::Update(int64_t time_us, float opening) {
  // A blink shuts the lids within two frames of ordinary video; a glance down takes longer.
  constexpr int64_t kFallMicroseconds = 90'000;
  constexpr int64_t kSlowestFrameMicroseconds = 200'000;
  constexpr int64_t kLongestMicroseconds = 500'000;
  constexpr size_t kMostSamples = 256;
  // Shares of the opening just before, and the opening that still counts as nearly shut.
  constexpr float kShut = 0.55F;
  constexpr float kOpenAgain = 0.7F;
  constexpr float kNearlyShut = 0.15F;
  constexpr float kLeastFall = 0.1F;

  const auto is_stale = [&](const Sample& oldest) {
    return time_us - oldest.time_us >
           (recent_.size() > 1 ? kFallMicroseconds : kSlowestFrameMicroseconds);
  };
  while (!recent_.empty() && (is_stale(recent_.front()) || recent_.size() >= kMostSamples)) {
    recent_.pop_front();
  }
  recent_.push_back({time_us, opening});
  if (onset_) {
    if (opening > kOpenAgain * onset_->opening ||
        time_us - onset_->time_us > kLongestMicroseconds) {
      onset_.reset();
    }
  } else {
    const float before = std::ranges::max(recent_, {}, &Sample::opening).opening;
    if (opening < std::min({kShut * before, kNearlyShut, before - kLeastFall})) {
      onset_ = {time_us, before};
    }
  }
  return onset_.has_value();
}

}  // namespace mien

#pragma once

#include <cmath>
#include <cstdint>

namespace mien {

// Picks the frames of one stream to analyse. analysis.proto describes the fields.
class FrameSelector {
 public:
  FrameSelector(int64_t start_us, int64_t end_us, double frames_per_second)
      : start_us_(start_us), end_us_(end_us), frames_per_second_(frames_per_second) {}

  bool IsPastEnd(int64_t timestamp_us) const { return end_us_ > 0 && timestamp_us >= end_us_; }

  bool Takes(int64_t timestamp_us) {
    if ((start_us_ > 0 && timestamp_us < start_us_) || IsPastEnd(timestamp_us)) return false;
    if (frames_per_second_ <= 0) return true;
    // Containers round times to the millisecond.
    const double slot =
        std::floor((static_cast<double>(timestamp_us) / 1e6 + 1e-3) * frames_per_second_);
    if (slot == last_slot_) return false;
    last_slot_ = slot;
    return true;
  }

 private:
  int64_t start_us_;
  int64_t end_us_;
  double frames_per_second_;
  double last_slot_ = NAN;
};

}  // namespace mien

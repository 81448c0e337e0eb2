#pragma once

#include <cmath>
#include <optional>

#include "mien/session.h"

namespace mien {

// The cores that a live stream needs so as to drop nothing, over the last few seconds.
class LoadMeter {
 public:
  // One input's work, and the CPU time that it took.
  void Add(const WorkDone& work, double cpu_seconds) {
    ++inputs_;
    spent_seconds_ += cpu_seconds;
    if (work.frames == 0) {
      spent_seconds_ += work.dropped * std::fmax(0, frame_seconds_ - cpu_seconds);
      return;
    }
    const double weight = frame_seconds_ == 0 ? 1 : 0.25;
    frame_seconds_ += weight * (cpu_seconds / work.frames - frame_seconds_);
  }

  // Time has passed, in which each input cost `transport_seconds` outside the workers.
  void Advance(double seconds, double transport_seconds) {
    age_seconds_ += seconds;
    if (age_seconds_ > kSettlingSeconds) {
      const double kept = std::exp(-seconds / kMemorySeconds);
      needed_seconds_ = kept * needed_seconds_ + spent_seconds_ + inputs_ * transport_seconds;
      watched_seconds_ = kept * watched_seconds_ + seconds;
    }
    spent_seconds_ = inputs_ = 0;
  }

  // Nothing during the first second.
  std::optional<double> cores() const {
    if (age_seconds_ < 1) return std::nullopt;
    return needed_seconds_ / watched_seconds_;
  }
  // What the latest frames took; 0 before the first.
  double frame_seconds() const { return frame_seconds_; }

 private:
  // The first search, and the frames that waited while the stream opened, say nothing of what
  // follows.
  static constexpr double kSettlingSeconds = 0.4;
  static constexpr double kMemorySeconds = 3;

  double frame_seconds_ = 0;
  double age_seconds_ = 0;
  // Since the last Advance.
  int inputs_ = 0;
  double spent_seconds_ = 0;
  // Fading sums.
  double needed_seconds_ = 0;
  double watched_seconds_ = 0;
};

}  // namespace mien

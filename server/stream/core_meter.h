#pragma once

#include <algorithm>

namespace mien {

// The cores that the process really gets, which are fewer than it may use when other programs take
// them. That shows only while live work queues for them, so in between it slowly hopes again.
class CoreMeter {
 public:
  explicit CoreMeter(double allowed_cores) : allowed_(allowed_cores), cores_(allowed_cores) {}

  // One tick: its length, the process's CPU time in it, and whether live work was queueing.
  void Add(double seconds, double cpu_seconds, bool is_queueing) {
    // The whole machine stood still, which says nothing of what comes next.
    if (seconds > kLongestTickSeconds) return;
    seconds_ += seconds;
    cpu_seconds_ += cpu_seconds;
    if (is_queueing) queueing_seconds_ += seconds;
    if (seconds_ < kWindowSeconds) return;
    const double found = queueing_seconds_ > 0.8 * seconds_ ? cpu_seconds_ / queueing_seconds_
                                                            : cores_ + allowed_ * kRegainedShare;
    cores_ = std::clamp(found, allowed_ / 10, allowed_);
    seconds_ = cpu_seconds_ = queueing_seconds_ = 0;
  }

  double cores() const { return cores_; }

 private:
  static constexpr double kLongestTickSeconds = 0.5;
  static constexpr double kWindowSeconds = 2;
  static constexpr double kRegainedShare = 0.05;

  double allowed_;
  double cores_;
  // Of the window so far.
  double seconds_ = 0;
  double cpu_seconds_ = 0;
  double queueing_seconds_ = 0;
};

}  // namespace mien

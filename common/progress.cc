#include "common/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace mien {

Progress::Progress(std::string label, double total)
    : label_(std::move(label)), total_(total), terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (terminal_ && shown_ != start_) static_cast<void>(std::fputs("\r\x1B[K", stderr));
}

void Progress::Skip(double amount) {
  const std::lock_guard lock(mutex_);
  skipped_ += amount;
}

void Progress::Reach(double done) {
  {
    const std::lock_guard lock(mutex_);
    done_ = done;
  }
  Advance(0);
}

void Progress::Advance(double amount) {
  constexpr int kWidth = 24;
  const std::lock_guard lock(mutex_);
  done_ += amount;
  const Clock::time_point now = Clock::now();
  if (done_ <= 0 || now - shown_ < std::chrono::milliseconds(terminal_ ? 250 : 30'000)) return;
  shown_ = now;
  const double share = std::min(1.0, (done_ + skipped_) / total_);
  const auto left = static_cast<int64_t>(std::chrono::duration<double>(now - start_).count() *
                                         (1 - share) * total_ / done_);
  const std::string text =
      fmt::format("{:3.0f}%, {}:{:02} left", 100 * share, left / 60, left % 60);
  if (terminal_) {
    fmt::print(stderr, "\r\x1B[K{} [{:<{}}] {}", label_,
               std::string(static_cast<size_t>(share * kWidth), '#'), kWidth, text);
  } else {
    fmt::print(stderr, "{}: {}\n", label_, text);
  }
}

}  // namespace mien

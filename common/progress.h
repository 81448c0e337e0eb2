#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace mien {

// Shows on stderr how far a long job is and the time left: a bar on a terminal, and elsewhere a
// line every half minute. Any thread may advance it.
class Progress {
 public:
  Progress(std::string label, double total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Advance(double amount = 1);
  // Advances it to this much in all. Not together with Advance.
  void Reach(double done);
  // For work that was done before, and so says nothing about the time left.
  void Skip(double amount = 1);

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  double total_;
  bool terminal_;
  std::mutex mutex_;
  double done_ = 0;
  double skipped_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

}  // namespace mien

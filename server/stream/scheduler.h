#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace mien {

// Work that comes a step at a time. The scheduler never runs two steps of one task at once.
class Task {
 public:
  virtual ~Task() = default;

  // Does one input's work, and says whether there is more. Must not throw.
  virtual bool Step() = 0;
  virtual bool IsLive() const { return false; }

 private:
  friend class FairQueue;

  // The time it has used, on its lane's clock.
  double used_seconds_ = 0;
};

// The order of steps. Within a lane the task that has used the least time goes next (start-time
// fair queueing), so a costly or greedy stream waits and a light one does not. The live lane goes
// first, but leaves the other a ninth of the time. Not thread-safe.
class FairQueue {
 public:
  void Push(std::shared_ptr<Task> task);
  std::shared_ptr<Task> Pop();
  void Charge(Task& task, double seconds);
  bool empty() const { return live_.waiting.empty() && other_.waiting.empty(); }

 private:
  struct Lane {
    std::multimap<double, std::shared_ptr<Task>> waiting;
    double clock_seconds = 0;
  };

  Lane live_;
  Lane other_;
  double owed_to_other_seconds_ = 0;
};

// A pool of workers over a FairQueue. Any thread may use it.
class Scheduler {
 public:
  explicit Scheduler(int workers);
  // Runs what is queued to its end.
  ~Scheduler();

  // The task must be neither queued nor inside a step that will ask for more.
  void Submit(std::shared_ptr<Task> task);

 private:
  void Work();

  std::mutex mutex_;
  std::condition_variable wake_;
  FairQueue queue_;
  bool stopping_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace mien

#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "server/stream/fair_queue.h"

namespace mien {

// Runs tasks on `workers` cores. Each lane can run that many steps on threads of its own, so a step
// never waits for one of a later lane to end. A later lane's steps pause instead, at GiveWay, but
// keep a ninth of the time. Any thread may use it.
class Scheduler {
 public:
  explicit Scheduler(int workers);
  ~Scheduler() { Stop(); }

  // Runs what is queued to its end.
  void Stop();
  // The task must be neither queued nor inside a step that will ask for more.
  void Submit(std::shared_ptr<Task> task);
  // Called in a step that turns out not to be quick, to let the quick ones pass.
  static void ExpectLongStep();

  struct Totals {
    int64_t steps = 0;
    double cpu_seconds = 0;
  };
  Totals totals() const;
  // Whether a live step waits for a worker.
  bool IsLiveWorkQueueing();

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;
  struct LaneState {
    FairQueue queue;
    // Steps begun, and those of them that give way just now.
    int running = 0;
    int paused = 0;
  };
  struct Worker;

  LaneState& state(Lane lane) { return lanes_[static_cast<size_t>(lane)]; }
  std::condition_variable& wake(Lane lane) {
    return lane == Lane::kBatch ? batch_wake_ : live_wake_;
  }
  bool CanStart(Lane lane);
  bool IsDone() const;
  bool IsCoreFree(Lane lane) const;
  void Work(std::initializer_list<Lane> lanes);
  void RunStep(Worker& worker, Lock& lock, std::shared_ptr<Task>& task);
  void Pause(Worker& worker, Lock& lock);
  static void GiveWayHere();

  static thread_local Worker* this_worker;

  const int workers_;
  mutable std::mutex mutex_;
  std::condition_variable live_wake_;
  std::condition_variable batch_wake_;
  std::condition_variable core_freed_;
  std::array<LaneState, 3> lanes_;
  Totals totals_;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace mien

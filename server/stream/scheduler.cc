#include "server/stream/scheduler.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/base/give_way.h"
#include "core/base/parallel.h"

namespace mien {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""us;

// For the stretches without a GiveWay, such as FFmpeg's. Much lower, and other programs would
// starve the thread while it holds a lock. Only Linux has a priority for each thread.
void LowerThreadPriority() {
#ifdef __linux__
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + 5);
#endif
}

}  // namespace

struct Scheduler::Worker {
  Scheduler& scheduler;
  // That its step counts in.
  Lane lane = Lane::kBatch;
  // How long it has worked since it last paused, as of `checked`.
  Clock::duration worked{};
  Clock::time_point checked;
};

thread_local Scheduler::Worker* Scheduler::this_worker = nullptr;

Scheduler::Scheduler(int workers) : workers_(workers) {
  for (int i = 0; i < workers; ++i) {
    // One for each live lane, and one for a step that has left the quick lane.
    for (int j = 0; j < 3; ++j)
      threads_.emplace_back([this] { Work({Lane::kQuickLive, Lane::kSlowLive}); });
    threads_.emplace_back([this] {
      LowerThreadPriority();
      Work({Lane::kBatch});
    });
  }
}

void Scheduler::Stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  live_wake_.notify_all();
  batch_wake_.notify_all();
  threads_.clear();
}

void Scheduler::Submit(std::shared_ptr<Task> task) {
  const Lane lane = task->lane();
  Lock lock(mutex_);
  state(lane).queue.Push(std::move(task));
  if (!CanStart(lane)) return;
  lock.unlock();
  wake(lane).notify_one();
}

Scheduler::Totals Scheduler::totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

bool Scheduler::IsLiveWorkQueueing() {
  const std::scoped_lock lock(mutex_);
  const LaneState& quick = state(Lane::kQuickLive);
  const LaneState& slow = state(Lane::kSlowLive);
  return !quick.queue.empty() || !slow.queue.empty();
}

bool Scheduler::CanStart(Lane lane) {
  return !state(lane).queue.empty() && state(lane).running < workers_;
}

bool Scheduler::IsDone() const {
  return stopping_ && std::ranges::all_of(lanes_, [](const LaneState& lane) {
           return lane.queue.empty() && lane.running == 0;
         });
}

bool Scheduler::IsCoreFree(Lane lane) const {
  int busy = 0;
  for (size_t i = 0; i <= static_cast<size_t>(lane); ++i)
    busy += lanes_[i].running - lanes_[i].paused;
  return busy < workers_;
}

void Scheduler::Work(std::initializer_list<Lane> lanes) {
  Worker worker{*this};
  this_worker = &worker;
  give_way_hook = GiveWayHere;
  // Of the last step, so that it is destroyed outside the lock.
  std::shared_ptr<Task> task;
  for (Lock lock(mutex_); !IsDone();) {
    const Lane* next = std::ranges::find_if(lanes, [this](Lane lane) { return CanStart(lane); });
    if (next != lanes.end()) {
      worker.lane = *next;
      RunStep(worker, lock, task);
    } else if (task) {
      lock.unlock();
      core_freed_.notify_all();
      task.reset();
      lock.lock();
    } else {
      wake(*lanes.begin()).wait(lock);
    }
  }
  live_wake_.notify_all();
  batch_wake_.notify_all();
  this_worker = nullptr;
  give_way_hook = nullptr;
}

void Scheduler::RunStep(Worker& worker, Lock& lock, std::shared_ptr<Task>& task) {
  FairQueue& queue = state(worker.lane).queue;
  std::shared_ptr<Task> last = std::exchange(task, queue.Pop());
  ++state(worker.lane).running;
  for (const Lane lane : {Lane::kQuickLive, Lane::kSlowLive, Lane::kBatch}) {
    if (CanStart(lane)) wake(lane).notify_one();
  }
  worker.checked = Clock::now();
  if (worker.lane != Lane::kQuickLive) Pause(worker, lock);
  lock.unlock();
  last.reset();
  const double start_seconds = ThreadCpuSeconds();
  const bool more = task->Step();
  const double seconds = ThreadCpuSeconds() - start_seconds;
  worker.worked += Clock::now() - worker.checked;
  lock.lock();
  --state(worker.lane).running;
  if (more) {
    const Lane lane = task->lane();
    state(lane).queue.Push(task);
    if ((lane == Lane::kBatch) != (worker.lane == Lane::kBatch)) wake(lane).notify_one();
  }
  queue.Charge(*task, seconds);
  ++totals_.steps;
  totals_.cpu_seconds += seconds;
}

void Scheduler::Pause(Worker& worker, Lock& lock) {
  ++state(worker.lane).paused;
  if (!IsCoreFree(worker.lane)) {
    const Clock::duration worked = std::min<Clock::duration>(std::exchange(worker.worked, {}), 5ms);
    core_freed_.wait_for(lock, 8 * worked, [&] { return IsCoreFree(worker.lane); });
    worker.checked = Clock::now();
  }
  --state(worker.lane).paused;
}

void Scheduler::GiveWayHere() {
  Worker& worker = *this_worker;
  if (worker.lane == Lane::kQuickLive) return;
  const Clock::time_point now = Clock::now();
  if (now - worker.checked < 250us) return;
  worker.worked += now - std::exchange(worker.checked, now);
  Lock lock(worker.scheduler.mutex_);
  worker.scheduler.Pause(worker, lock);
}

void Scheduler::ExpectLongStep() {
  if (this_worker == nullptr || this_worker->lane != Lane::kQuickLive) return;
  Scheduler& scheduler = this_worker->scheduler;
  const std::scoped_lock lock(scheduler.mutex_);
  --scheduler.state(Lane::kQuickLive).running;
  this_worker->lane = Lane::kSlowLive;
  ++scheduler.state(Lane::kSlowLive).running;
  scheduler.live_wake_.notify_one();
}

}  // namespace mien

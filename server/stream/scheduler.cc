#include "server/stream/scheduler.h"

#include "core/base/stopwatch.h"

namespace mien {

void FairQueue::Push(std::shared_ptr<Task> task) {
  Lane& lane = task->IsLive() ? live_ : other_;
  // Time spent idle is not saved up.
  const double start = task->used_seconds_ = std::max(task->used_seconds_, lane.clock_seconds);
  lane.waiting.emplace(start, std::move(task));
}

std::shared_ptr<Task> FairQueue::Pop() {
  const bool others_turn =
      live_.waiting.empty() || (!other_.waiting.empty() && owed_to_other_seconds_ > 0);
  Lane& lane = others_turn ? other_ : live_;
  auto first = lane.waiting.extract(lane.waiting.begin());
  lane.clock_seconds = first.key();
  return std::move(first.mapped());
}

void FairQueue::Charge(Task& task, double seconds) {
  constexpr double kLiveWeight = 8;
  constexpr double kMostCreditSeconds = 0.1;
  task.used_seconds_ += seconds;
  if (!task.IsLive()) {
    owed_to_other_seconds_ = std::max(owed_to_other_seconds_ - seconds, -kMostCreditSeconds);
  } else if (!other_.waiting.empty()) {
    owed_to_other_seconds_ += seconds / kLiveWeight;
  }
}

Scheduler::Scheduler(int workers) {
  for (int i = 0; i < workers; ++i) workers_.emplace_back([this] { Work(); });
}

Scheduler::~Scheduler() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
}

void Scheduler::Submit(std::shared_ptr<Task> task) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.Push(std::move(task));
  }
  wake_.notify_one();
}

void Scheduler::Work() {
  while (true) {
    // Declared first, so that a finished task is destroyed outside the lock.
    std::shared_ptr<Task> task;
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (queue_.empty()) return;
    task = queue_.Pop();
    lock.unlock();
    const Stopwatch watch;
    const bool more = task->Step();
    lock.lock();
    queue_.Charge(*task, watch.Seconds());
    if (more) queue_.Push(task);
  }
}

}  // namespace mien

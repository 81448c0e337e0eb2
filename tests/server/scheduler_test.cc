#include "server/stream/scheduler.h"

#include <gtest/gtest.h>

#include <atomic>

namespace mien {
namespace {

struct CountingTask : Task {
  CountingTask(double step_cost, bool is_live, int step_limit = 0)
      : cost(step_cost), live(is_live), limit(step_limit) {}
  bool Step() override { return ++steps < limit; }
  bool IsLive() const override { return live; }

  double cost;
  bool live;
  int limit;
  int steps = 0;
};

// The share of time that the first gets when both always have work.
double ShareOfFirst(const std::shared_ptr<CountingTask>& first,
                    const std::shared_ptr<CountingTask>& second) {
  FairQueue queue;
  queue.Push(first);
  queue.Push(second);
  for (int i = 0; i < 20'000; ++i) {
    const auto task = std::static_pointer_cast<CountingTask>(queue.Pop());
    task->Step();
    queue.Charge(*task, task->cost);
    queue.Push(task);
  }
  return first->steps * first->cost / (first->steps * first->cost + second->steps * second->cost);
}

TEST(FairQueue, SharesTimeAndNotTurns) {
  EXPECT_NEAR(ShareOfFirst(std::make_shared<CountingTask>(0.001, true),
                           std::make_shared<CountingTask>(0.03, true)),
              0.5, 0.01);
}

TEST(FairQueue, FavoursLiveStreamsWithoutStarvingFiles) {
  EXPECT_NEAR(ShareOfFirst(std::make_shared<CountingTask>(0.001, true),
                           std::make_shared<CountingTask>(0.004, false)),
              8.0 / 9, 0.01);
}

TEST(FairQueue, ACameraDoesNotQueueBehindAFloodOfPictures) {
  FairQueue queue;
  for (int i = 0; i < 100; ++i) queue.Push(std::make_shared<CountingTask>(0.01, false));
  queue.Push(std::make_shared<CountingTask>(0.001, true));
  EXPECT_TRUE(queue.Pop()->IsLive());
}

TEST(Scheduler, RunsEveryStepOfEveryTaskOnce) {
  std::vector<std::shared_ptr<CountingTask>> tasks;
  {
    Scheduler scheduler(4);
    for (int i = 0; i < 50; ++i)
      scheduler.Submit(tasks.emplace_back(std::make_shared<CountingTask>(0, i % 2 == 0, 200)));
  }
  for (const auto& task : tasks) EXPECT_EQ(task->steps, 200);
}

}  // namespace
}  // namespace mien

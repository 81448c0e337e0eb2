#include "server/stream/scheduler.h"

#include <gtest/gtest.h>

#include <atomic>
#include <future>

#include "core/base/give_way.h"

namespace mien {
namespace {

class FunctionTask : public Task {
 public:
  FunctionTask(Lane lane, std::function<bool()> step, const Caller& caller = {})
      : Task(caller, NextId()), lane_(lane), step_(std::move(step)) {}

  bool Step() override { return step_(); }
  Lane lane() const override { return lane_; }

 private:
  static uint64_t NextId() {
    static std::atomic<uint64_t> last = 0;
    return ++last;
  }

  Lane lane_;
  std::function<bool()> step_;
};

// Always has this many tasks with work to do.
struct Demand {
  Caller caller;
  int tasks = 1;
  double step_seconds = 0.001;
  // As single pictures are: each task ends after one step, and a new one comes.
  bool is_one_step = false;
};

double ShareOfFirst(const Demand& first, const Demand& second) {
  FairQueue queue;
  const Demand* served = nullptr;
  const auto start = [&](const Demand& demand) {
    const auto step = [&] {
      served = &demand;
      return !demand.is_one_step;
    };
    queue.Push(std::make_shared<FunctionTask>(Lane::kBatch, step, demand.caller));
  };
  for (const Demand* demand : {&first, &second}) {
    for (int i = 0; i < demand->tasks; ++i) start(*demand);
  }
  std::map<const Demand*, double> seconds;
  while (seconds[&first] + seconds[&second] < 40) {
    const std::shared_ptr<Task> task = queue.Pop();
    const bool more = task->Step();
    if (more) queue.Push(task);
    queue.Charge(*task, served->step_seconds);
    seconds[served] += served->step_seconds;
    if (!more) start(*served);
  }
  return seconds[&first] / (seconds[&first] + seconds[&second]);
}

TEST(FairQueue, SharesTimeAndNotTurns) {
  EXPECT_NEAR(ShareOfFirst({}, {.step_seconds = 0.03}), 0.5, 0.01);
}

TEST(FairQueue, SharesByClientAndNotByCall) {
  const Caller uploader{{"token", "host", "host:1"}};
  for (const Caller& other :
       {Caller{{"other", "host", "host:1"}}, Caller{{"token", "far", "far:1"}},
        Caller{{"token", "host", "host:2"}}}) {
    for (const int calls : {1, 8}) {
      for (const bool is_one_step : {false, true})
        EXPECT_NEAR(ShareOfFirst({uploader}, {other, calls, 0.2, is_one_step}), 0.5, 0.02);
    }
  }
}

TEST(FairQueue, SinglePicturesDoNotStarveTheirOwnConnectionsUpload) {
  const double share = ShareOfFirst({}, {.tasks = 8, .step_seconds = 0.05, .is_one_step = true});
  EXPECT_GT(share, 0.1);
  EXPECT_LT(share, 0.5);
}

TEST(Scheduler, RunsEveryStepOfEveryTaskOnce) {
  std::array<int, 60> steps{};
  {
    Scheduler scheduler(4);
    for (size_t i = 0; i < steps.size(); ++i) {
      scheduler.Submit(std::make_shared<FunctionTask>(static_cast<Lane>(i % 3), [&steps, i] {
        if (steps[i] % 50 == 0) Scheduler::ExpectLongStep();
        GiveWay();
        return ++steps[i] < 200;
      }));
    }
  }
  for (const int count : steps) EXPECT_EQ(count, 200);
}

// Each of these steps ends only after the next has run, so any waiting for one would never end.
TEST(Scheduler, OnOneWorkerALiveStepDoesNotWaitForALongOne) {
  std::promise<void> camera_served;
  const std::shared_future<void> after_camera = camera_served.get_future();
  std::array<std::promise<void>, 3> started;
  Scheduler scheduler(1);
  for (const Lane lane : {Lane::kBatch, Lane::kSlowLive, Lane::kQuickLive}) {
    std::promise<void>& start = started[static_cast<size_t>(lane)];
    const std::future<void> has_started = start.get_future();
    scheduler.Submit(std::make_shared<FunctionTask>(lane, [&start, after_camera] {
      Scheduler::ExpectLongStep();
      start.set_value();
      after_camera.wait();
      return false;
    }));
    has_started.wait();
  }
  scheduler.Submit(std::make_shared<FunctionTask>(Lane::kQuickLive, [&] {
    camera_served.set_value();
    return false;
  }));
  scheduler.Stop();
  EXPECT_EQ(scheduler.totals().steps, 4);
}

TEST(Scheduler, FilesGoOnBesideLiveWorkThatNeverRests) {
  std::atomic<int> file_steps = 0;
  Scheduler scheduler(1);
  scheduler.Submit(
      std::make_shared<FunctionTask>(Lane::kQuickLive, [&] { return file_steps < 20; }));
  scheduler.Submit(std::make_shared<FunctionTask>(Lane::kBatch, [&] { return ++file_steps < 20; }));
  scheduler.Stop();
  EXPECT_EQ(file_steps, 20);
}

}  // namespace
}  // namespace mien

#include "server/stream/capacity.h"

#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "core/base/error.h"
#include "server/stream/core_meter.h"
#include "server/stream/load_meter.h"

namespace mien {
namespace {

constexpr int64_t kMebibyte = 1 << 20;
constexpr Room kRoom{1000, 1024 * kMebibyte, 256 * kMebibyte, 1};

// One connection's calls.
struct Holder {
  Holder(Capacity& shared, const std::string& token, const std::string& host = "host",
         const std::string& port = "1")
      : capacity(shared), caller{{token, host, port}} {}

  Capacity::Lease& Open() {
    Capacity::Lease& lease = leases.emplace_back(capacity, caller);
    try {
      lease.Open();
    } catch (const Error&) {
      leases.pop_back();
      throw;
    }
    return lease;
  }
  // Until one is refused. Each is measured at once.
  int AddCameras(double cores) {
    for (int added = 0;; ++added) {
      try {
        Open().GoLive();
        leases.back().NoteLoad(cores);
      } catch (const BusyError&) {
        leases.pop_back();
        return added;
      }
    }
  }
  size_t EndEvicted() { return leases.remove_if(std::mem_fn(&Capacity::Lease::IsEvicted)); }

  Capacity& capacity;
  Caller caller;
  std::list<Capacity::Lease> leases;
};

TEST(Capacity, OneClientMayHaveEverythingUntilAnotherWantsItsHalf) {
  for (const auto& [token, host, port] :
       {std::array{"b", "host", "1"}, {"a", "far", "1"}, {"a", "host", "2"}}) {
    Capacity capacity({8, kRoom.bytes, kRoom.message_bytes, 1});
    Holder first(capacity, "a");
    Holder second(capacity, token, host, port);
    for (int i = 0; i < 8; ++i) first.Open();
    EXPECT_THROW(first.Open(), BusyError);
    EXPECT_THAT(capacity.WhyFull(), testing::HasSubstr("8 streams"));
    first.leases.front().NoteUse();
    for (int i = 0; i < 4; ++i) second.Open();
    EXPECT_FALSE(first.leases.front().IsEvicted());
    EXPECT_EQ(first.EndEvicted(), 4);
    EXPECT_THROW(second.Open(), BusyError);
    EXPECT_THROW(first.Open(), BusyError);
    EXPECT_EQ(first.EndEvicted() + second.EndEvicted(), 0);
  }
}

TEST(Capacity, MoreConnectionsGainATokenNothing) {
  Capacity capacity({6, kRoom.bytes, kRoom.message_bytes, 1});
  Holder modest(capacity, "a");
  for (int i = 0; i < 3; ++i) modest.Open();
  std::deque<Holder> many;
  for (const char* port : {"1", "2", "3"}) many.emplace_back(capacity, "b", "host", port).Open();
  EXPECT_THROW(many.emplace_back(capacity, "b", "far", "4").Open(), BusyError);
  EXPECT_EQ(modest.EndEvicted(), 0);
}

TEST(Capacity, AHugeCallMakesWayForAPhotoButNotForItsLike) {
  Capacity capacity(kRoom);
  Holder deep(capacity, "a");
  Holder other(capacity, "b");
  EXPECT_THROW(deep.Open().HoldWork(1000 * kMebibyte), LimitError);
  deep.leases.back().HoldWork(880 * kMebibyte);
  EXPECT_THROW(other.Open().HoldWork(500 * kMebibyte), BusyError);
  other.leases.back().HoldWork(20 * kMebibyte);
  EXPECT_FALSE(deep.leases.back().IsEvicted());
  other.leases.back().HoldWork(100 * kMebibyte);
  EXPECT_TRUE(deep.leases.back().IsEvicted());
}

TEST(Capacity, ANewCameraDoesNotEvictThoseThatHaveFilledTheMemory) {
  Capacity capacity(kRoom);
  std::deque<Holder> cameras;
  const auto fill = [&] {
    for (int port = 0; port < 300; ++port)
      cameras.emplace_back(capacity, "a", "host", std::to_string(port))
          .Open()
          .HoldWork(4 * kMebibyte);
  };
  EXPECT_THROW(fill(), BusyError);
  for (Holder& camera : cameras) EXPECT_EQ(camera.EndEvicted(), 0);
}

TEST(Capacity, HugeCallsThatGrowAndRetryAllFinish) {
  constexpr int kStepsToGrow = 17;
  constexpr int kStepsToFinish = 200;
  for (const bool is_one_machine : {true, false}) {
    Capacity capacity(kRoom);
    std::list<std::pair<Holder, int>> videos;
    for (const char* port : {"1", "2", "3", "4"})
      videos.emplace_back(Holder(capacity, "a", is_one_machine ? "host" : port, port), 0);
    for (int round = 0; round < 8 * kStepsToFinish; ++round) {
      for (auto& [holder, steps] : videos) {
        try {
          if (holder.EndEvicted() > 0) steps = 0;
          if (steps == 0) holder.Open();
          holder.leases.back().HoldWork(std::min(++steps, kStepsToGrow) * (35 * kMebibyte));
        } catch (const BusyError&) {
          holder.leases.clear();
          steps = 0;
        }
      }
      videos.remove_if([](const auto& video) { return video.second == kStepsToFinish; });
    }
    EXPECT_EQ(videos.size(), 0);
  }
}

TEST(Capacity, NoOrderOfRequestsHoldsMuchMoreThanTheRoom) {
  Capacity capacity(kRoom);
  std::deque<Holder> holders;
  for (const char* token : {"a", "b"}) {
    for (const char* port : {"1", "2"}) holders.emplace_back(capacity, token, "host", port);
  }
  std::mt19937 random(1);
  size_t evicted = 0;
  for (int i = 0; i < 5000; ++i) {
    Holder& holder = holders[random() % holders.size()];
    const auto bytes = static_cast<int64_t>(random() % (size_t{1} << random() % 31));
    try {
      Capacity::Lease& lease =
          holder.leases.empty() || random() % 4 == 0 ? holder.Open() : holder.leases.back();
      random() % 2 == 0 ? lease.HoldWork(bytes) : lease.HoldMessages(bytes);
    } catch (const Error&) {
      if (!holder.leases.empty()) holder.leases.pop_back();
    }
    ASSERT_LE(capacity.used().bytes, kRoom.bytes * 9 / 8);
    ASSERT_LE(capacity.used().message_bytes, kRoom.message_bytes * 9 / 8);
    if (i % 20 != 0) continue;
    for (Holder& each : holders) evicted += each.EndEvicted();
    ASSERT_LE(capacity.used().bytes, kRoom.bytes);
  }
  EXPECT_GT(evicted, 0);
  holders.clear();
  EXPECT_EQ(capacity.used().calls + capacity.used().bytes + capacity.used().message_bytes, 0);
}

TEST(Capacity, AdmitsCamerasByTheirLoad) {
  for (const auto& [cores, cameras] : {std::pair(0.006, 125), {0.05, 15}}) {
    Capacity capacity(kRoom);
    Holder first(capacity, "a");
    Holder second(capacity, "b");
    EXPECT_EQ(capacity.WhyFull(), "");
    EXPECT_EQ(first.AddCameras(cores), cameras);
    EXPECT_THAT(capacity.WhyFull(), testing::HasSubstr("live streams"));
    EXPECT_EQ(second.AddCameras(cores), cameras / 2);
    EXPECT_EQ(first.EndEvicted(), cameras / 2);
    EXPECT_NO_THROW(first.Open().HoldWork(kMebibyte));
  }
}

TEST(Capacity, ABurstIsAdmittedByAGuessAndTheNewestGoIfThatWasLow) {
  for (const auto& [cores, kept] : {std::pair(0.005, 30), {0.1, 9}}) {
    Capacity capacity(kRoom);
    Holder holder(capacity, "a");
    for (int i = 0; i < 30; ++i) holder.Open().GoLive();
    EXPECT_THROW(Holder(capacity, "a").Open().GoLive(), BusyError);
    for (Capacity::Lease& lease : holder.leases) lease.NoteLoad(cores);
    capacity.ShedOverload();
    EXPECT_FALSE(holder.leases.front().IsEvicted());
    EXPECT_EQ(holder.EndEvicted(), 30 - kept);
    EXPECT_EQ(holder.AddCameras(cores), kept == 30 ? 120 : 0);
  }
}

TEST(Capacity, OneGreedyStreamIsKeptAndLeavesRoomForCameras) {
  Capacity capacity(kRoom);
  Holder greedy(capacity, "a");
  Holder other(capacity, "b");
  greedy.Open().GoLive();
  greedy.leases.back().NoteLoad(3);
  EXPECT_GT(other.AddCameras(0.04), 3);
  capacity.ShedOverload();
  EXPECT_EQ(greedy.EndEvicted(), 0);
}

TEST(CoreMeter, FollowsWhatTheProcessGetsWhileLiveWorkQueues) {
  CoreMeter meter(2);
  const auto run = [&](int seconds, double cores, bool is_queueing) {
    for (int tick = 0; tick < 16 * seconds; ++tick) meter.Add(1.0 / 16, cores / 16, is_queueing);
    return meter.cores();
  };
  EXPECT_EQ(run(10, 0.1, false), 2);
  meter.Add(30, 0, true);
  EXPECT_EQ(run(2, 2, true), 2);
  EXPECT_EQ(run(2, 0.5, true), 0.5);
  EXPECT_LT(run(4, 0.4, false), 1);
  EXPECT_EQ(run(60, 0.4, false), 2);
}

TEST(LoadMeter, CountsDroppedFramesAndTheTransportButNotTheFirstSearch) {
  LoadMeter meter;
  meter.Add({.frames = 1}, 0.05);
  EXPECT_FALSE(meter.cores());
  for (int tick = 0; tick < 100; ++tick) {
    meter.Add({.frames = 1}, 0.002);
    meter.Add({.frames = 1}, 0.002);
    meter.Add({.dropped = 1}, 0.0001);
    meter.Advance(0.1, 0.0005);
  }
  EXPECT_NEAR(meter.cores().value_or(0), 30 * 0.0025, 0.003);
}

}  // namespace
}  // namespace mien

#include <gmock/gmock.h>

#include <future>
#include <random>

#include "core/base/parallel.h"
#include "core/media/jpeg.h"
#include "tests/support/recording_transport.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

v1::AnalyzeRequest ConfigRequest(bool live = false) {
  v1::AnalyzeRequest request;
  request.mutable_config()->set_live(live);
  return request;
}

v1::AnalyzeRequest PictureRequest(uint64_t id = 1) {
  static const std::string kJpeg =
      EncodeJpeg(Scene({{.centre = {48, 48}, .width = 64}}, {96, 96}), 80);
  v1::AnalyzeRequest request;
  request.mutable_picture()->set_id(id);
  request.mutable_picture()->set_encoded(kJpeg);
  return request;
}

// Keeps the engine's one worker busy for as long as it lives, from the end of the work before it.
class Stall {
 public:
  explicit Stall(Engine& engine) {
    const auto task = std::make_shared<Waiting>(release_.get_future());
    engine.scheduler.Submit(task);
    task->started.get_future().wait();
  }
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall() = default;

 private:
  struct Waiting : Task {
    explicit Waiting(std::future<void> future) : released(std::move(future)) {}
    bool Step() override {
      started.set_value();
      released.wait();
      return false;
    }

    std::promise<void> started;
    std::future<void> released;
  };

  std::promise<void> release_;
};

// Sends while the stream reads, with no worker to answer.
int SendUntilFull(Engine& engine, RecordingTransport& client, bool live) {
  const Stall stall(engine);
  client.Send(ConfigRequest(live));
  int sent = 0;
  while (client.TrySend(PictureRequest(sent + 1))) ++sent;
  return sent;
}

TEST(Stream, StopsReadingAtTheLimitAndDropsNothing) {
  Engine engine(DefaultBundlePath(), {.inputs_in_flight = 8}, 1);
  RecordingTransport client(engine);
  EXPECT_EQ(SendUntilFull(engine, client, false), 8);
  client.Send(std::nullopt);
  EXPECT_EQ(client.AwaitEnd().code, Ending::kOk);
  EXPECT_EQ(client.received().consumed(), 8);
  ASSERT_EQ(client.received().results_size(), 8);
  for (const v1::FrameResult& result : client.received().results())
    EXPECT_EQ(result.faces_size(), 1);
}

TEST(Stream, LiveModeSkipsToTheNewestFrame) {
  Engine engine(DefaultBundlePath(), {.inputs_in_flight = 8}, 1);
  RecordingTransport client(engine);
  SendUntilFull(engine, client, true);
  client.Send(std::nullopt);
  client.AwaitEnd();
  ASSERT_EQ(client.received().results_size(), 8);
  for (const v1::FrameResult& result : client.received().results())
    EXPECT_EQ(result.dropped(), result.id() < 8);
}

TEST(Stream, DrainingAnswersWhatWasAccepted) {
  Engine engine(DefaultBundlePath(), {.inputs_in_flight = 8}, 1);
  RecordingTransport client(engine);
  SendUntilFull(engine, client, false);
  client.stream().Drain();
  EXPECT_EQ(client.AwaitEnd().code, Ending::kUnavailable);
  EXPECT_EQ(client.received().results_size(), 8);
}

TEST(Stream, AnIdleOrDeafClientIsEnded) {
  Engine engine(DefaultBundlePath(), {.idle_seconds = 0}, 1);
  for (const bool has_sent : {false, true}) {
    RecordingTransport client(engine);
    if (has_sent) client.Send(ConfigRequest());
    const Stall after_its_work(engine);
    client.stream().EndIfIdle();
    EXPECT_EQ(client.AwaitEnd().code, Ending::kDeadlineExceeded);
  }
}

TEST(Stream, MessagesOutOfOrderEndIt) {
  Engine engine(DefaultBundlePath(), {}, 1);
  for (const auto& requests :
       {std::vector{PictureRequest()}, std::vector{ConfigRequest(), ConfigRequest()}}) {
    RecordingTransport client(engine);
    for (const v1::AnalyzeRequest& request : requests) client.Send(request);
    EXPECT_EQ(client.AwaitEnd().code, Ending::kInvalidArgument);
  }
}

TEST(Stream, IsRefusedWhenStreamsOrPixelsRunOut) {
  Engine engine(DefaultBundlePath(), {.streams = 2, .total_pixels = 15'000}, 1);
  RecordingTransport first(engine);
  RecordingTransport second(engine);
  EXPECT_EQ(RecordingTransport(engine).AwaitEnd().code, Ending::kUnavailable);
  for (RecordingTransport* client : {&first, &second}) {
    client->Send(ConfigRequest());
    client->Send(PictureRequest());
    while (engine.capacity.pixels() < int64_t{96} * 96) std::this_thread::yield();
  }
  EXPECT_THAT(second.AwaitEnd().message, testing::HasSubstr("pixels in use"));
  first.Send(std::nullopt);
  EXPECT_EQ(first.AwaitEnd().code, Ending::kOk);
  EXPECT_EQ(engine.capacity.pixels(), 0);
}

TEST(Stream, RandomCancelsAndReloadsLeaveNothingBehind) {
  Engine engine(DefaultBundlePath(), {.inputs_in_flight = 3, .streams = 5}, 3);
  std::mutex refreshing;
  ParallelFor(2000, 8, [&](size_t seed) {
    std::mt19937 random(seed);
    RecordingTransport client(engine);
    const std::jthread other_thread([&client, drain = random() % 4 == 0] {
      drain ? client.stream().Drain() : client.stream().EndIfIdle();
    });
    client.Send(ConfigRequest(random() % 2 == 0));
    for (auto left = random() % 6; left > 0; --left) client.Send(PictureRequest());
    if (random() % 2 == 0) client.Send(std::nullopt);
    if (seed % 100 == 0) {
      const std::scoped_lock lock(refreshing);
      engine.models.Refresh(true);
    }
  });
  EXPECT_EQ(engine.capacity.streams(), 0);
  EXPECT_EQ(engine.capacity.pixels(), 0);
}

}  // namespace
}  // namespace mien

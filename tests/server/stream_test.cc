#include <gmock/gmock.h>

#include <future>
#include <random>

#include "core/base/parallel.h"
#include "core/media/jpeg.h"
#include "server/stream/image_call.h"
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

// Keeps the lanes of an engine with one worker busy for as long as it lives, from the end of the
// work before it.
class Stall {
 public:
  explicit Stall(Engine& engine) {
    const std::shared_future<void> released = release_.get_future();
    for (const Lane lane : {Lane::kBatch, Lane::kSlowLive, Lane::kQuickLive}) {
      const auto task = std::make_shared<Waiting>(engine, lane, released);
      const std::future<void> started = task->started.get_future();
      engine.scheduler.Submit(task);
      started.wait();
    }
  }
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall() = default;

 private:
  struct Waiting : Task {
    Waiting(Engine& engine, Lane in_lane, std::shared_future<void> future)
        : Task({}, engine.NextCallId()), own_lane(in_lane), released(std::move(future)) {}
    bool Step() override {
      started.set_value();
      released.wait();
      return false;
    }
    Lane lane() const override { return own_lane; }

    Lane own_lane;
    std::promise<void> started;
    std::shared_future<void> released;
  };

  std::promise<void> release_;
};

// Sends while the stream reads, with no worker to answer.
int SendUntilFull(Engine& engine, RecordingTransport& client, bool live) {
  client.Send(ConfigRequest(live));
  client.AwaitRead();
  const Stall stall(engine);
  int sent = 0;
  while (client.TrySend(PictureRequest(sent + 1))) ++sent;
  return sent;
}

// An AnalyzeImage call that has started.
struct Photo {
  explicit Photo(Engine& engine, const Caller& caller = {}) {
    const auto promise = std::make_shared<std::promise<Ending>>();
    ending = promise->get_future();
    call = std::make_shared<ImageCall>(
        engine, caller, [promise](const Ending& how, const auto&) { promise->set_value(how); });
    call->Start();
  }

  Ending::Code Send() {
    v1::AnalyzeImageRequest request;
    *request.mutable_picture() = PictureRequest().picture();
    call->OnRead(request);
    return ending.get().code;
  }

  std::future<Ending> ending;
  std::shared_ptr<ImageCall> call;
};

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
  engine.Drain();
  EXPECT_EQ(client.AwaitEnd().code, Ending::kUnavailable);
  EXPECT_EQ(client.received().results_size(), 8);
}

TEST(Stream, AnIdleOrDeafClientIsEnded) {
  Engine engine(DefaultBundlePath(), {.idle_seconds = 0}, 1);
  for (const bool has_sent : {false, true}) {
    RecordingTransport client(engine);
    Photo photo(engine);
    if (has_sent) client.Send(ConfigRequest());
    const Stall after_its_work(engine);
    engine.Tick();
    EXPECT_EQ(client.AwaitEnd().code, Ending::kDeadlineExceeded);
    EXPECT_EQ(photo.ending.get().code, Ending::kDeadlineExceeded);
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

TEST(Stream, SilentStreamsMakeWayForAnotherClient) {
  Engine engine(DefaultBundlePath(), {.streams = 2}, 1);
  RecordingTransport first(engine);
  const RecordingTransport second(engine);
  EXPECT_EQ(Photo(engine).Send(), Ending::kUnavailable);
  EXPECT_NE(engine.WhyNotReady(), "");
  EXPECT_EQ(Photo(engine, Caller::Anonymous({"10.0.0.2:1"})).Send(), Ending::kOk);
  engine.Tick();
  EXPECT_THAT(first.AwaitEnd().message, testing::HasSubstr("their share"));
  EXPECT_EQ(engine.WhyNotReady(), "");
}

TEST(Stream, MessagesCountWhileTheyArrive) {
  Engine engine(DefaultBundlePath(), {}, 1);
  const int64_t largest = engine.limits.message_bytes;
  RecordingTransport oversized(engine);
  EXPECT_FALSE(oversized.stream().Expect(largest + 1));
  EXPECT_EQ(oversized.AwaitEnd().code, Ending::kResourceExhausted);

  RecordingTransport upload(engine);
  Photo admitted(engine);
  Photo refused(engine);
  EXPECT_TRUE(upload.stream().Expect(largest) && admitted.call->Expect(largest));
  EXPECT_FALSE(refused.call->Expect(largest));
  EXPECT_EQ(refused.ending.get().code, Ending::kUnavailable);
  EXPECT_EQ(Photo(engine).Send(), Ending::kOk);
  EXPECT_EQ(admitted.Send(), Ending::kOk);
  upload.Cancel();
  upload.AwaitEnd();
  EXPECT_EQ(engine.capacity.used().bytes, 0);
}

TEST(Stream, UnrelatedPicturesHoldNothingBetweenThem) {
  Engine engine(DefaultBundlePath(), {}, 1);
  for (const bool unrelated : {false, true}) {
    RecordingTransport client(engine);
    v1::AnalyzeRequest config;
    config.mutable_config()->set_unrelated_pictures(unrelated);
    client.Send(config);
    client.Send(PictureRequest());
    client.AwaitConsumed(1);
    EXPECT_EQ(engine.capacity.used().bytes - Capacity::kCallBytes < int64_t{96} * 96, unrelated);
    client.Send(std::nullopt);
    client.AwaitEnd();
  }
}

TEST(Stream, LiveOnesAreRefusedUntilThoseBeforeThemProveLight) {
  Engine engine(DefaultBundlePath(), {}, 1);
  std::deque<RecordingTransport> cameras;
  const auto is_admitted = [&] {
    RecordingTransport& camera = cameras.emplace_back(engine);
    return camera.Send(ConfigRequest(true)) && camera.Send(PictureRequest());
  };
  while (is_admitted()) ASSERT_LT(cameras.size(), 100);
  EXPECT_EQ(cameras.back().AwaitEnd().code, Ending::kUnavailable);
  EXPECT_FALSE(cameras.back().received().has_info());
  EXPECT_EQ(Photo(engine).Send(), Ending::kOk);
  engine.Tick(1000);
  EXPECT_TRUE(is_admitted());
}

TEST(Stream, EndsWhenItsTokenIsRevoked) {
  const ScratchFolder folder;
  WriteFile(folder.path() / "tokens", "old\nkept\n");
  Engine engine(DefaultBundlePath(), {}, 1, {folder.path() / "tokens"});
  const auto caller = [&](const char* value) {
    return engine.Authenticate({.authorization = value}).value_or(Caller());
  };
  RecordingTransport revoked(engine, caller("Bearer old"));
  Photo kept(engine, caller("bearer kept"));
  WriteFile(folder.path() / "tokens", "kept\n");
  engine.access.Refresh(true);
  engine.Tick();
  EXPECT_EQ(revoked.AwaitEnd().code, Ending::kUnauthenticated);
  EXPECT_EQ(kept.Send(), Ending::kOk);
}

TEST(Stream, RandomCancelsAndReloadsLeaveNothingBehind) {
  Engine engine(DefaultBundlePath(), {.inputs_in_flight = 3, .streams = 5}, 3);
  std::mutex refreshing;
  const std::jthread ticking([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1)))
      engine.Tick(0.1);
  });
  ParallelFor(2000, 8, [&](size_t seed) {
    std::mt19937 random(seed);
    const Caller caller = Caller::Anonymous({fmt::format("host:{}", random() % 3)});
    if (seed % 10 == 0) Photo(engine, caller).Send();
    RecordingTransport client(engine, caller);
    const std::jthread other_thread([&client, choice = random() % 6] {
      if (choice == 0) client.stream().Refuse(Ending::ShuttingDown());
      if (choice == 1) client.stream().Expect(100 << 20);
    });
    client.Send(ConfigRequest(random() % 2 == 0));
    for (auto left = random() % 6; left > 0; --left) client.Send(PictureRequest());
    if (random() % 2 == 0) client.Send(std::nullopt);
    if (seed % 100 == 0) {
      const std::scoped_lock lock(refreshing);
      engine.models.Refresh(true);
    }
  });
  engine.scheduler.Stop();
  const Room used = engine.capacity.used();
  EXPECT_EQ(used.calls + used.bytes + used.message_bytes, 0);
  EXPECT_EQ(used.cores, 0);
}

}  // namespace
}  // namespace mien

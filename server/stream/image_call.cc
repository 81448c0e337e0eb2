#include "server/stream/image_call.h"

#include "core/base/stopwatch.h"
#include "server/stream/processor.h"

namespace mien {
namespace {

class OneStep : public Task {
 public:
  explicit OneStep(std::function<void()> work) : work_(std::move(work)) {}

  bool Step() override {
    work_();
    return false;
  }

 private:
  std::function<void()> work_;
};

Tally Answer(Engine& engine, Capacity::Lease& lease, const v1::AnalyzeImageRequest& request,
             v1::AnalyzeImageResponse& response) {
  v1::StreamConfig config;
  *config.mutable_options() = request.options();
  config.set_unrelated_pictures(true);
  Processor processor(engine.models.Find(request.options().model()), config, engine.limits,
                      [&](int64_t pixels) { lease.HoldFrame(pixels); });
  *response.mutable_info() = processor.info();
  return processor.AnalyzePicture(request.picture(), *response.mutable_result());
}

}  // namespace

void StartImageCall(Engine& engine, const v1::AnalyzeImageRequest& request,
                    v1::AnalyzeImageResponse& response, std::function<bool()> is_cancelled,
                    std::function<void(const Ending&)> done) {
  const auto end = [&engine, done = std::move(done), call = ++engine.calls](const Ending& ending) {
    ending.Record(engine, call);
    done(ending);
  };
  std::shared_ptr<Capacity::Lease> lease;
  try {
    lease = std::make_shared<Capacity::Lease>(engine.capacity);
    lease->HoldMessage(static_cast<int64_t>(request.ByteSizeLong()));
  } catch (const Error& error) {
    lease.reset();
    return end(Ending::From(error));
  }
  engine.scheduler.Submit(std::make_shared<OneStep>([&, end, lease = std::move(lease),
                                                     is_cancelled = std::move(is_cancelled),
                                                     queued = Stopwatch()]() mutable {
    Ending ending{is_cancelled() ? Ending::kCancelled : Ending::kOk};
    try {
      const double queue_seconds = queued.Seconds();
      if (ending.code == Ending::kOk)
        engine.metrics.CountInput(Answer(engine, *lease, request, response), queue_seconds);
    } catch (const std::exception& error) {
      ending = Ending::From(error);
    }
    // Before the answer, so that the client's next call finds the room.
    lease.reset();
    end(ending);
  }));
}

}  // namespace mien

#pragma once

#include "server/stream/call.h"

namespace mien {

// One AnalyzeImage call, from before its message is read.
class ImageCall : public Call {
 public:
  // Called once, on any thread, and perhaps inside any of the methods. The response is empty unless
  // the call succeeded, and lasts only until it returns.
  using Done = std::function<void(const Ending&, const v1::AnalyzeImageResponse&)>;

  ImageCall(Engine& engine, Caller caller, Done done)
      : Call(engine, std::move(caller)), done_(std::move(done)) {}

  // False if the call is refused.
  bool Start();
  void OnRead(Incoming<v1::AnalyzeImageRequest> request);
  void OnRead(v1::AnalyzeImageRequest request) {
    OnRead(Incoming<v1::AnalyzeImageRequest>::Parsed(std::move(request)));
  }
  bool ExpectAbout(int64_t bytes) override;
  void Refuse(Ending ending) override;
  void OnCancelled() override { Cut({Ending::kCancelled}); }

  bool Step() override;

 private:
  // In this order, but the first two may go straight to the end.
  enum class Phase : uint8_t { kReading, kQueued, kWorking, kEnded };
  using Lock = std::unique_lock<std::mutex>;

  void Cut(Ending ending) override;
  void Watch(const Interval& interval) override;
  // Ends the call if there is no room.
  bool HoldMessage(Lock& lock, int64_t bytes);
  void Answer(v1::AnalyzeImageResponse& response);
  // Unlocks.
  void End(Lock& lock, const Ending& ending, const v1::AnalyzeImageResponse& response = {});

  Done done_;
  std::mutex mutex_;
  Phase phase_ = Phase::kReading;
  Stopwatch in_phase_;
  Incoming<v1::AnalyzeImageRequest> request_;
};

}  // namespace mien

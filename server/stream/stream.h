#pragma once

#include <deque>

#include "core/session/catch_up.h"
#include "server/stream/call.h"
#include "server/stream/load_meter.h"

namespace mien {

// The far end of a Stream. The stream makes one call at a time, has at most one read and one write
// outstanding, and calls End once, last, and with no write outstanding.
class Transport {
 public:
  virtual ~Transport() = default;

  // Answered by Stream::OnRead.
  virtual void BeginRead() = 0;
  // Answered by Stream::OnWritten. The response lasts until then.
  virtual void BeginWrite(const v1::AnalyzeResponse& response) = 0;
  // Makes the outstanding read and write fail.
  virtual void Abort() = 0;
  virtual void End(const Ending& ending) = 0;
};

// The state of one Analyze call: what to read, analyse, drop and write, and when to end. Each event
// changes the state, and then Pump does whatever the state calls for. There are four parts to it:
//
//           half-close, drain, bad input          all answered and written
//   Phase   kOpen ------------------> kClosing ----------------------> kEnded
//             |                          |                                ^
//             +-----------> kCut <-------+                                |
//     cancelled, evicted,     +-------------------------------------------+
//     revoked, idle, too large                  no write outstanding
//
//   Mode    kUnconfigured --+--> kEveryFrame
//                           +--> kLive (if there is room)
//
//   Turn    kResting --input--> kQueued --worker--> kRunning --> kQueued or kResting
//
//   Link    kUp --the client does not read--> kToAbort --> kGone <--cancelled-- kUp
class Stream : public Call {
 public:
  Stream(Engine& engine, Caller caller, Transport& transport)
      : Call(engine, std::move(caller)), transport_(transport) {}

  void Start();
  // Nothing once the client has half-closed or gone.
  void OnRead(std::optional<v1::AnalyzeRequest> request);
  void OnRead(Incoming<v1::AnalyzeRequest> request);
  void OnWritten(bool ok);
  bool ExpectAbout(int64_t bytes) override;
  // The decoder is not drained: with B-frames missing, its last frames would get wrong numbers.
  void Refuse(Ending ending) override;
  void OnCancelled() override;

  bool Step() override;
  Lane lane() const override { return lane_; }

 private:
  enum class Phase : uint8_t { kOpen, kClosing, kCut, kEnded };
  enum class Mode : uint8_t { kUnconfigured, kEveryFrame, kLive };
  enum class Turn : uint8_t { kResting, kQueued, kRunning };
  enum class Link : uint8_t { kUp, kToAbort, kGone };
  struct Input {
    // With nothing to take, it stands for the half-close.
    Incoming<v1::AnalyzeRequest> request;
    Stopwatch waiting;
  };
  // What one step came to.
  struct Outcome {
    v1::AnalyzeResponse response;
    WorkDone work;
    double cpu_seconds = 0;
    // Set by the config.
    std::optional<Mode> mode;
    std::optional<Ending> failure;
  };
  using Lock = std::unique_lock<std::mutex>;

  void Cut(Ending ending) override;
  void Watch(const Interval& interval) override;

  // Without the lock.
  Outcome Work(Input& input, bool drop);
  Mode Configure(const v1::AnalyzeRequest& request, v1::StreamInfo& info);

  // With it.
  void Accept(Incoming<v1::AnalyzeRequest> request);
  void Conclude(Outcome& outcome, bool was_request);
  void ChooseLane();
  void CountMessages();
  // The first reason stands, unless it was a half-close's success.
  void Close(Phase phase, Ending ending);
  // Closes, and forgets the inputs that are waiting.
  void Fail(Phase phase, Ending ending);
  bool ShouldRead() const;
  void Pump(Lock& lock);
  std::function<void()> NextAction();

  Transport& transport_;
  std::atomic<Lane> lane_ = Lane::kSlowLive;
  // Only the worker that is in Step uses it.
  bool has_unrelated_pictures_ = false;

  std::mutex mutex_;
  Phase phase_ = Phase::kOpen;
  Mode mode_ = Mode::kUnconfigured;
  Turn turn_ = Turn::kResting;
  Link link_ = Link::kUp;
  // The thread that is in Pump, if one is.
  std::thread::id pumper_;
  Ending ending_;
  // Since anything was read, done or written.
  Stopwatch idle_;

  // While a read is outstanding, what is known to have arrived.
  std::optional<int64_t> bytes_being_read_;
  std::deque<Input> inputs_;
  int64_t input_bytes_ = 0;
  std::optional<v1::AnalyzeResponse> unwritten_;
  std::optional<v1::AnalyzeResponse> being_written_;
  int64_t unwritten_bytes_ = 0;
  int64_t bytes_being_written_ = 0;
  // Pictures and packets: read, done with, and answered as far as the transport.
  int64_t accepted_ = -1;
  int64_t consumed_ = -1;
  int64_t answered_ = 0;
  CatchUp catch_up_;
  LoadMeter load_;
};

}  // namespace mien

#pragma once

#include <deque>

#include "core/base/stopwatch.h"
#include "server/stream/engine.h"
#include "server/stream/processor.h"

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
  // Makes an outstanding write fail.
  virtual void Abort() = 0;
  virtual void End(const Ending& ending) = 0;
};

// The state of one Analyze call: what to read, analyse, drop and write, and when to end. Any thread
// may call it, and no call blocks.
class Stream : public Task, public std::enable_shared_from_this<Stream> {
 public:
  Stream(Engine& engine, Transport& transport) : engine_(engine), transport_(transport) {}

  void Start();
  // Nothing once the client has half-closed or gone.
  void OnRead(std::optional<v1::AnalyzeRequest> request);
  void OnWritten(bool ok);
  void OnCancelled();
  // Answers the inputs that were accepted, then tells the client to connect again.
  void Drain();
  void EndIfIdle();

  bool Step() override;
  bool IsLive() const override { return live_; }

 private:
  struct Input {
    // Nothing stands for the half-close.
    std::optional<v1::AnalyzeRequest> request;
    size_t bytes = 0;
    Stopwatch waiting;
  };
  using Lock = std::unique_lock<std::mutex>;

  void Accept(std::optional<v1::AnalyzeRequest> request);
  bool ShouldDrop(const Input& input);
  void Work(const Input& input, bool drop, v1::AnalyzeResponse& response);
  // Takes no more inputs. The first reason stands.
  void Close(Ending ending);
  // The same, and forgets the inputs that are waiting.
  void Fail(Ending ending);
  void Pump(Lock& lock);
  std::function<void()> NextAction();

  Engine& engine_;
  Transport& transport_;
  const uint64_t id_ = ++engine_.calls;
  std::atomic<bool> live_ = false;
  std::optional<Capacity::Lease> lease_;
  // Only the worker that is in Step uses it.
  std::optional<Processor> processor_;

  std::mutex mutex_;
  std::deque<Input> inputs_;
  size_t waiting_bytes_ = 0;
  // Pictures and packets: read, done with, and answered as far as the transport.
  int64_t accepted_ = -1;
  int64_t consumed_ = -1;
  int64_t answered_ = 0;
  size_t left_to_drop_ = 0;
  std::optional<v1::AnalyzeResponse> unwritten_;
  std::optional<v1::AnalyzeResponse> being_written_;
  std::optional<Ending> ending_;
  Stopwatch idle_;
  bool reading_ = false;
  bool scheduled_ = false;
  bool pumping_ = false;
  bool must_abort_ = false;
  bool client_gone_ = false;
  bool ended_ = false;
};

}  // namespace mien

#pragma once

#include "server/stream/stream.h"

namespace mien {

// Plays a Stream's client, and aborts the program if the stream breaks Transport's rules.
class RecordingTransport : public Transport {
 public:
  explicit RecordingTransport(Engine& engine, const Caller& caller = {});
  ~RecordingTransport() override;

  Stream& stream() { return *stream_; }
  // Waits until the stream reads or writes, and takes its responses meanwhile. False if it has
  // ended.
  bool Send(std::optional<v1::AnalyzeRequest> request);
  // Only if the stream is reading just now.
  bool TrySend(const v1::AnalyzeRequest& request);
  // These take responses until the stream reads, has answered so many inputs, or ends.
  void AwaitRead();
  void AwaitConsumed(uint64_t count);
  Ending AwaitEnd();
  // As gRPC does: outstanding operations fail.
  void Cancel();

  // Of the responses taken so far.
  const v1::AnalyzeResponse& received() const { return received_; }

 private:
  void BeginRead() override;
  void BeginWrite(const v1::AnalyzeResponse& response) override;
  void Abort() override;
  void End(const Ending& ending) override;
  void TakeResponsesUntil(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done);

  std::mutex mutex_;
  std::condition_variable changed_;
  bool reading_ = false;
  const v1::AnalyzeResponse* writing_ = nullptr;
  bool broken_ = false;
  std::optional<Ending> ending_;
  v1::AnalyzeResponse received_;
  std::shared_ptr<Stream> stream_;
};

}  // namespace mien

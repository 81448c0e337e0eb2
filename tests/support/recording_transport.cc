#include "tests/support/recording_transport.h"

namespace mien {
namespace {

void Require(bool rule_holds, const char* rule) {
  if (rule_holds) return;
  fmt::print(stderr, "the stream broke a rule: {}\n", rule);
  std::abort();
}

}  // namespace

RecordingTransport::RecordingTransport(Engine& engine, const Caller& caller)
    : stream_(std::make_shared<Stream>(engine, caller, *this)) {
  stream_->Start();
}

// NOLINTNEXTLINE(bugprone-exception-escape): a failure here should end the test program.
RecordingTransport::~RecordingTransport() {
  Cancel();
  AwaitEnd();
}

void RecordingTransport::TakeResponsesUntil(std::unique_lock<std::mutex>& lock,
                                            const std::function<bool()>& done) {
  while (!done()) {
    if (writing_ == nullptr) {
      changed_.wait(lock);
      continue;
    }
    const bool ok = !broken_;
    const v1::AnalyzeResponse& response = *std::exchange(writing_, nullptr);
    if (ok) received_.MergeFrom(response);
    lock.unlock();
    stream_->OnWritten(ok);
    lock.lock();
  }
}

bool RecordingTransport::Send(std::optional<v1::AnalyzeRequest> request) {
  std::unique_lock lock(mutex_);
  TakeResponsesUntil(lock, [this] { return reading_ || ending_; });
  if (ending_) return false;
  reading_ = false;
  lock.unlock();
  stream_->OnRead(std::move(request));
  return true;
}

bool RecordingTransport::TrySend(const v1::AnalyzeRequest& request) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(reading_, false)) return false;
  lock.unlock();
  stream_->OnRead(request);
  return true;
}

void RecordingTransport::AwaitRead() {
  std::unique_lock lock(mutex_);
  TakeResponsesUntil(lock, [this] { return reading_ || ending_; });
}

void RecordingTransport::AwaitConsumed(uint64_t count) {
  std::unique_lock lock(mutex_);
  TakeResponsesUntil(lock, [&] { return received_.consumed() >= count || ending_; });
}

Ending RecordingTransport::AwaitEnd() {
  std::unique_lock lock(mutex_);
  TakeResponsesUntil(lock, [this] { return ending_.has_value(); });
  return ending_.value_or(Ending());
}

void RecordingTransport::Cancel() {
  std::unique_lock lock(mutex_);
  broken_ = true;
  const bool was_reading = std::exchange(reading_, false);
  lock.unlock();
  stream_->OnCancelled();
  if (was_reading) stream_->OnRead(std::nullopt);
}

void RecordingTransport::BeginRead() {
  const std::scoped_lock lock(mutex_);
  Require(!std::exchange(reading_, true) && !ending_, "one read at a time, before the end");
  changed_.notify_all();
}

void RecordingTransport::BeginWrite(const v1::AnalyzeResponse& response) {
  const std::scoped_lock lock(mutex_);
  Require(std::exchange(writing_, &response) == nullptr && !ending_,
          "one write at a time, before the end");
  changed_.notify_all();
}

void RecordingTransport::Abort() {
  const std::scoped_lock lock(mutex_);
  broken_ = true;
}

void RecordingTransport::End(const Ending& ending) {
  const std::scoped_lock lock(mutex_);
  Require(writing_ == nullptr && !ending_, "one end, with no write outstanding");
  ending_ = ending;
  changed_.notify_all();
}

}  // namespace mien

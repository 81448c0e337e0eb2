#include "server/stream/stream.h"

#include "server/stream/log.h"

namespace mien {

void Stream::Start() {
  Lock lock(mutex_);
  try {
    lease_.emplace(engine_.capacity);
  } catch (const Error& error) {
    Fail(Ending::From(error));
  }
  Pump(lock);
}

void Stream::OnRead(std::optional<v1::AnalyzeRequest> request) {
  Lock lock(mutex_);
  reading_ = false;
  idle_ = {};
  if (!ending_) Accept(std::move(request));
  Pump(lock);
}

void Stream::OnWritten(bool ok) {
  Lock lock(mutex_);
  if (being_written_) answered_ = static_cast<int64_t>(being_written_->consumed());
  being_written_.reset();
  idle_ = {};
  if (!ok) {
    client_gone_ = true;
    Fail({Ending::kCancelled});
  }
  Pump(lock);
}

void Stream::OnCancelled() {
  Lock lock(mutex_);
  client_gone_ = true;
  Fail({Ending::kCancelled});
  Pump(lock);
}

void Stream::Drain() {
  Lock lock(mutex_);
  // The decoder is not drained: with B-frames missing, its last frames would get wrong numbers.
  Close({Ending::kUnavailable, kShuttingDown});
  Pump(lock);
}

void Stream::EndIfIdle() {
  Lock lock(mutex_);
  if (scheduled_ || client_gone_ || idle_.Seconds() < engine_.limits.idle_seconds) return;
  // A client that does not read cannot be told why.
  must_abort_ = client_gone_ = being_written_.has_value();
  Fail({Ending::kDeadlineExceeded,
        fmt::format("the stream was idle for {} s", engine_.limits.idle_seconds)});
  Pump(lock);
}

void Stream::Accept(std::optional<v1::AnalyzeRequest> request) {
  const size_t bytes = request ? request->ByteSizeLong() : 0;
  if (request) {
    try {
      if (lease_) lease_->HoldMessage(static_cast<int64_t>(bytes));
    } catch (const Error& error) {
      return Close(Ending::From(error));
    }
    if (++accepted_ == 0) live_ = request->config().live();
  } else {
    Close({});
  }
  waiting_bytes_ += bytes;
  inputs_.push_back({std::move(request), bytes});
}

void Stream::Close(Ending ending) {
  if (!ending_) ending_ = std::move(ending);
}

void Stream::Fail(Ending ending) {
  // A half-close promised success too early.
  if (ending_ && ending_->code == Ending::kOk) ending_.reset();
  Close(std::move(ending));
  inputs_.clear();
}

// Once behind, it skips to the frame that is then the newest. A short wait, such as another
// stream's first frame causes, is made up without a loss.
bool Stream::ShouldDrop(const Input& input) {
  constexpr double kBehindSeconds = 0.1;
  if (!live_) return false;
  if (left_to_drop_ > 0) return --left_to_drop_ > 0;
  const size_t newer =
      std::ranges::count_if(inputs_, [](const Input& next) { return next.request.has_value(); });
  if (input.waiting.Seconds() > kBehindSeconds ||
      2 * std::ssize(inputs_) >= engine_.limits.inputs_in_flight) {
    left_to_drop_ = newer;
  }
  return left_to_drop_ > 0;
}

void Stream::Work(const Input& input, bool drop, v1::AnalyzeResponse& response) {
  const double queue_seconds = input.waiting.Seconds();
  if (processor_) {
    FrameResults& results = *response.mutable_results();
    engine_.metrics.CountInput(input.request ? processor_->Process(*input.request, drop, results)
                                             : processor_->Finish(results),
                               queue_seconds);
    return;
  }
  if (!input.request || !input.request->has_config())
    throw Error("the first message must be a config");
  const v1::StreamConfig& config = input.request->config();
  processor_.emplace(engine_.models.Find(config.options().model()), config, engine_.limits,
                     [this](int64_t pixels) {
                       if (lease_) lease_->HoldFrame(pixels);
                     });
  *response.mutable_info() = processor_->info();
  Log(LogLevel::kInfo,
      fmt::format("started with the model \"{}\"{}", response.info().model().name(),
                  live_ ? ", live" : ""),
      id_);
}

bool Stream::Step() {
  Lock lock(mutex_);
  if (!inputs_.empty()) {
    const Input input = std::move(inputs_.front());
    inputs_.pop_front();
    const bool drop = processor_ && ShouldDrop(input);
    lock.unlock();
    v1::AnalyzeResponse response;
    std::optional<Ending> failure;
    try {
      Work(input, drop, response);
    } catch (const std::exception& error) {
      failure = Ending::From(error);
    }
    lock.lock();
    waiting_bytes_ -= input.bytes;
    idle_ = {};
    const bool consumed = input.request && !failure;
    if (consumed) ++consumed_;
    if (consumed || !response.results().empty()) {
      // Results that come while a write is under way go out together.
      unwritten_ ? unwritten_->MergeFrom(response) : unwritten_.emplace().Swap(&response);
      unwritten_->set_consumed(consumed_);
    }
    if (failure) Fail(*std::move(failure));
  }
  const bool more = scheduled_ = !inputs_.empty();
  Pump(lock);
  return more;
}

// The transport is called outside the lock, and by one thread at a time, so that nothing can follow
// End.
void Stream::Pump(Lock& lock) {
  if (std::exchange(pumping_, true)) return;
  while (const std::function<void()> action = NextAction()) {
    lock.unlock();
    action();
    lock.lock();
  }
  pumping_ = false;
}

std::function<void()> Stream::NextAction() {
  constexpr size_t kMostWaitingBytes = 4 << 20;
  if (ended_) return {};
  if (std::exchange(must_abort_, false)) return [this] { transport_.Abort(); };
  if (!scheduled_ && !inputs_.empty()) {
    scheduled_ = true;
    return [this] { engine_.scheduler.Submit(shared_from_this()); };
  }
  if (unwritten_ && !being_written_ && !client_gone_) {
    being_written_.swap(unwritten_);
    return [this, response = &*being_written_] { transport_.BeginWrite(*response); };
  }
  if (!ending_) {
    // Large frames are still read one ahead, or live mode could never tell that a newer one is
    // there.
    const bool has_room = accepted_ - answered_ < engine_.limits.inputs_in_flight &&
                          (waiting_bytes_ < kMostWaitingBytes || inputs_.size() < (live_ ? 2 : 1));
    if (reading_ || !has_room) return {};
    reading_ = true;
    return [this] { transport_.BeginRead(); };
  }
  if (scheduled_ || being_written_) return {};
  ended_ = true;
  return [this, ending = *ending_] {
    processor_.reset();
    lease_.reset();
    ending.Record(engine_, id_);
    transport_.End(ending);
  };
}

}  // namespace mien

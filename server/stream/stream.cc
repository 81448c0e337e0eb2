#include "server/stream/stream.h"

#include "core/base/parallel.h"
#include "server/stream/log.h"

namespace mien {

void Stream::Start() {
  Lock lock(mutex_);
  try {
    Open();
  } catch (const Error& error) {
    Close(Phase::kClosing, Ending::From(error));
  }
  Pump(lock);
}

void Stream::OnRead(std::optional<v1::AnalyzeRequest> request) {
  using Request = Incoming<v1::AnalyzeRequest>;
  OnRead(request ? Request::Parsed(*std::move(request)) : Request());
}

void Stream::OnRead(Incoming<v1::AnalyzeRequest> request) {
  Lock lock(mutex_);
  bytes_being_read_.reset();
  idle_ = {};
  if (phase_ == Phase::kOpen) Accept(std::move(request));
  Pump(lock);
}

void Stream::OnWritten(bool ok) {
  Lock lock(mutex_);
  if (being_written_) answered_ = static_cast<int64_t>(being_written_->consumed());
  being_written_.reset();
  bytes_being_written_ = 0;
  idle_ = {};
  if (!ok) {
    link_ = Link::kGone;
    Fail(Phase::kCut, {Ending::kCancelled});
  }
  CountMessages();
  Pump(lock);
}

bool Stream::ExpectAbout(int64_t bytes) {
  Lock lock(mutex_);
  if (!bytes_being_read_) return phase_ < Phase::kCut;
  // The stream could not end at once, and the message still grows.
  if (phase_ == Phase::kCut && link_ == Link::kUp) link_ = Link::kToAbort;
  bytes_being_read_ = bytes;
  CountMessages();
  const bool has_room = phase_ < Phase::kCut;
  Pump(lock);
  return has_room;
}

void Stream::Refuse(Ending ending) {
  Lock lock(mutex_);
  if (phase_ == Phase::kOpen) Close(Phase::kClosing, std::move(ending));
  Pump(lock);
}

void Stream::OnCancelled() {
  Lock lock(mutex_);
  link_ = Link::kGone;
  Fail(Phase::kCut, {Ending::kCancelled});
  Pump(lock);
}

void Stream::Cut(Ending ending) {
  Lock lock(mutex_);
  Fail(Phase::kCut, std::move(ending));
  Pump(lock);
}

void Stream::Watch(const Interval& interval) {
  constexpr double kLastWriteSeconds = 0.5;
  Lock lock(mutex_);
  if (mode_ == Mode::kLive) {
    load_.Advance(interval.seconds, interval.transport_seconds);
    if (const std::optional<double> cores = load_.cores()) lease_.NoteLoad(*cores);
  }
  const bool is_idle = turn_ == Turn::kResting && idle_.Seconds() >= engine_.limits.idle_seconds;
  if (is_idle) Fail(Phase::kCut, IdleEnding());
  // A client that does not read cannot be told why.
  if (phase_ == Phase::kCut && being_written_ && link_ == Link::kUp &&
      (is_idle || idle_.Seconds() > kLastWriteSeconds)) {
    link_ = Link::kToAbort;
  }
  Pump(lock);
}

void Stream::Accept(Incoming<v1::AnalyzeRequest> request) {
  try {
    CheckMessageSize(request.bytes);
  } catch (const Error& error) {
    return Close(Phase::kClosing, Ending::From(error));
  }
  request.take ? static_cast<void>(++accepted_) : Close(Phase::kClosing, {});
  input_bytes_ += request.bytes;
  inputs_.push_back({std::move(request)});
  lease_.NoteUse();
  CountMessages();
  ChooseLane();
}

void Stream::CountMessages() {
  // A response takes more as objects than as bytes.
  constexpr int64_t kResponseGrowth = 4;
  try {
    lease_.HoldMessages(bytes_being_read_.value_or(0) + input_bytes_ +
                        kResponseGrowth * (unwritten_bytes_ + bytes_being_written_));
  } catch (const Error& error) {
    Fail(Phase::kCut, Ending::From(error));
  }
}

void Stream::ChooseLane() {
  constexpr int64_t kLargeConfigBytes = 1 << 20;
  constexpr double kQuickFrameSeconds = 0.008;
  constexpr double kGreedyCores = 0.4;
  if (mode_ == Mode::kEveryFrame || (mode_ == Mode::kUnconfigured && !inputs_.empty() &&
                                     inputs_.front().request.bytes > kLargeConfigBytes)) {
    lane_ = Lane::kBatch;
    return;
  }
  const bool is_quick = load_.frame_seconds() > 0 && load_.frame_seconds() < kQuickFrameSeconds &&
                        load_.cores().value_or(0) < kGreedyCores;
  lane_ = is_quick ? Lane::kQuickLive : Lane::kSlowLive;
}

void Stream::Close(Phase phase, Ending ending) {
  if (phase_ == Phase::kEnded) return;
  if (ending_.code == Ending::kOk) ending_ = std::move(ending);
  phase_ = std::max(phase_, phase);
}

void Stream::Fail(Phase phase, Ending ending) {
  Close(phase, std::move(ending));
  inputs_.clear();
  input_bytes_ = 0;
}

bool Stream::Step() {
  Lock lock(mutex_);
  if (!inputs_.empty()) {
    turn_ = Turn::kRunning;
    Input input = std::move(inputs_.front());
    inputs_.pop_front();
    input_bytes_ -= input.request.bytes;
    CountMessages();
    const bool is_request = input.request.take != nullptr;
    const auto newer = static_cast<size_t>(std::ranges::count_if(
        inputs_, [](const Input& next) { return next.request.take != nullptr; }));
    const bool drop = mode_ == Mode::kLive && catch_up_.ShouldDrop(input.waiting.Seconds(), newer,
                                                                   engine_.limits.inputs_in_flight);
    lock.unlock();
    Outcome outcome = Work(input, drop);
    lock.lock();
    if (phase_ == Phase::kEnded) {
      lock.unlock();
      ReleaseAll();
      return false;
    }
    Conclude(outcome, is_request);
  }
  const bool more = !inputs_.empty();
  turn_ = more ? Turn::kQueued : Turn::kResting;
  Pump(lock);
  return more;
}

Stream::Outcome Stream::Work(Input& input, bool drop) {
  Outcome outcome;
  const double queue_seconds = input.waiting.Seconds();
  const double start_seconds = ThreadCpuSeconds();
  try {
    const bool is_request = input.request.take != nullptr;
    const v1::AnalyzeRequest request = is_request ? Take(input.request) : v1::AnalyzeRequest();
    if (session_) {
      outcome.work = is_request ? session_->Process(request, outcome.response, drop)
                                : session_->Finish(outcome.response);
      engine_.metrics.CountInput(outcome.work, queue_seconds);
    } else {
      outcome.mode = Configure(request, *outcome.response.mutable_info());
    }
  } catch (const std::exception& error) {
    outcome.failure = Ending::From(error);
    if (!session_) outcome.response.Clear();
  }
  if (has_unrelated_pictures_) ReleaseFrames();
  outcome.cpu_seconds = ThreadCpuSeconds() - start_seconds;
  return outcome;
}

Stream::Mode Stream::Configure(const v1::AnalyzeRequest& request, v1::StreamInfo& info) {
  if (!request.has_config()) throw Error("the first message must be a config");
  const v1::StreamConfig& config = request.config();
  // Refused before any response, the client can try another replica.
  if (config.live()) lease_.GoLive();
  StartSession(config, info);
  has_unrelated_pictures_ = config.unrelated_pictures() && !config.has_video();
  Log(LogLevel::kInfo,
      fmt::format("started with the model \"{}\"{}", info.model().name(),
                  config.live() ? ", live" : ""),
      id());
  return config.live() ? Mode::kLive : Mode::kEveryFrame;
}

void Stream::Conclude(Outcome& outcome, bool was_request) {
  idle_ = {};
  mode_ = outcome.mode.value_or(mode_);
  if (mode_ == Mode::kLive) load_.Add(outcome.work, outcome.cpu_seconds);
  const bool consumed = was_request && !outcome.failure;
  if (consumed) ++consumed_;
  const auto bytes = static_cast<int64_t>(outcome.response.ByteSizeLong());
  if (consumed || bytes > 0) {
    // Results that come while a write is under way go out together.
    unwritten_ ? unwritten_->MergeFrom(outcome.response)
               : unwritten_.emplace().Swap(&outcome.response);
    unwritten_->set_consumed(consumed_);
    unwritten_bytes_ += bytes;
  }
  if (outcome.failure) Fail(Phase::kClosing, *std::move(outcome.failure));
  CountMessages();
  ChooseLane();
}

bool Stream::ShouldRead() const {
  constexpr int64_t kMostWaitingBytes = 4 << 20;
  if (phase_ != Phase::kOpen || bytes_being_read_) return false;
  // Until the config is known to be sound and admitted, nothing else is worth holding.
  if (mode_ == Mode::kUnconfigured) return accepted_ < 0;
  // Large frames are still read one ahead, or live mode could never tell that a newer one is there.
  return accepted_ - answered_ < engine_.limits.inputs_in_flight &&
         (input_bytes_ < kMostWaitingBytes || inputs_.size() < (mode_ == Mode::kLive ? 2 : 1));
}

// The transport is called outside the lock, and by one thread at a time, so that nothing can follow
// End.
void Stream::Pump(Lock& lock) {
  if (pumper_ != std::thread::id()) return;
  pumper_ = std::this_thread::get_id();
  // End may drop the last other reference.
  const std::shared_ptr<Call> self = shared_from_this();
  while (const std::function<void()> action = NextAction()) {
    lock.unlock();
    action();
    lock.lock();
  }
  pumper_ = {};
  lock.unlock();
}

std::function<void()> Stream::NextAction() {
  if (phase_ == Phase::kEnded) return {};
  if (link_ == Link::kToAbort) {
    link_ = Link::kGone;
    return [this] { transport_.Abort(); };
  }
  if (turn_ == Turn::kResting && !inputs_.empty()) {
    turn_ = Turn::kQueued;
    return [this] { engine_.scheduler.Submit(shared_from_this()); };
  }
  if (unwritten_ && !being_written_ && link_ == Link::kUp) {
    being_written_.swap(unwritten_);
    bytes_being_written_ = std::exchange(unwritten_bytes_, 0);
    return [this, response = &*being_written_] { transport_.BeginWrite(*response); };
  }
  if (ShouldRead()) {
    bytes_being_read_ = 0;
    return [this] { transport_.BeginRead(); };
  }
  const bool is_running = turn_ == Turn::kRunning;
  if (phase_ == Phase::kOpen || !inputs_.empty() || being_written_ ||
      (is_running && phase_ == Phase::kClosing))
    return {};
  phase_ = Phase::kEnded;
  return [this, is_running] {
    // Before the end, so that the client's next call finds the room. A step that is under way does
    // it when it is over.
    if (!is_running) ReleaseAll();
    Leave(ending_);
    transport_.End(ending_);
  };
}

}  // namespace mien

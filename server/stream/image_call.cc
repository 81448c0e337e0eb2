#include "server/stream/image_call.h"

namespace mien {

bool ImageCall::Start() {
  Lock lock(mutex_);
  try {
    Open();
  } catch (const Error& error) {
    End(lock, Ending::From(error));
    return false;
  }
  return true;
}

void ImageCall::OnRead(Incoming<v1::AnalyzeImageRequest> request) {
  if (CutIfTooLarge(request.bytes)) return;
  Lock lock(mutex_);
  if (phase_ != Phase::kReading || !HoldMessage(lock, request.bytes)) return;
  request_ = std::move(request);
  phase_ = Phase::kQueued;
  in_phase_ = {};
  lock.unlock();
  engine_.scheduler.Submit(shared_from_this());
}

bool ImageCall::ExpectAbout(int64_t bytes) {
  Lock lock(mutex_);
  return phase_ == Phase::kReading ? HoldMessage(lock, bytes) : phase_ != Phase::kEnded;
}

bool ImageCall::HoldMessage(Lock& lock, int64_t bytes) {
  try {
    lease_.HoldMessages(bytes);
  } catch (const Error& error) {
    End(lock, Ending::From(error));
    return false;
  }
  return true;
}

void ImageCall::Refuse(Ending ending) {
  Lock lock(mutex_);
  if (phase_ == Phase::kReading) End(lock, ending);
}

void ImageCall::Cut(Ending ending) {
  Lock lock(mutex_);
  if (phase_ < Phase::kWorking) End(lock, ending);
}

void ImageCall::Watch(const Interval& /*interval*/) {
  Lock lock(mutex_);
  if (phase_ == Phase::kReading && in_phase_.Seconds() >= engine_.limits.idle_seconds)
    End(lock, IdleEnding());
}

bool ImageCall::Step() {
  Lock lock(mutex_);
  if (phase_ != Phase::kQueued) return false;
  phase_ = Phase::kWorking;
  lock.unlock();
  Ending ending;
  v1::AnalyzeImageResponse response;
  try {
    Answer(response);
  } catch (const std::exception& error) {
    ending = Ending::From(error);
    response.Clear();
  }
  lock.lock();
  End(lock, ending, response);
  return false;
}

void ImageCall::Answer(v1::AnalyzeImageResponse& response) {
  const double queue_seconds = in_phase_.Seconds();
  v1::AnalyzeImageRequest request = Take(request_);
  lease_.HoldMessages(0);
  v1::StreamConfig config;
  config.mutable_options()->Swap(request.mutable_options());
  config.set_unrelated_pictures(true);
  v1::AnalyzeResponse out;
  const WorkDone work =
      StartSession(config, *response.mutable_info()).Process(request.picture(), out);
  engine_.metrics.CountInput(work, queue_seconds);
  response.mutable_result()->Swap(out.mutable_results(0));
}

void ImageCall::End(Lock& lock, const Ending& ending, const v1::AnalyzeImageResponse& response) {
  const std::shared_ptr<Call> self = shared_from_this();
  phase_ = Phase::kEnded;
  lock.unlock();
  // Before the answer, so that the client's next call finds the room.
  request_ = {};
  ReleaseAll();
  Leave(ending);
  std::exchange(done_, {})(ending, response);
}

}  // namespace mien

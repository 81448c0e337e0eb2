#include "server/stream/call.h"

#include "core/session/session_setup.h"

namespace mien {

Call::Call(Engine& engine, Caller caller)
    : Task(std::move(caller), engine.NextCallId()),
      engine_(engine),
      lease_(engine.capacity, this->caller()) {}

void Call::Open() {
  // In this order, so that a call which gets a lease is there for Engine::Drain to find.
  engine_.Enter(shared_from_this());
  lease_.Open();
}

void Call::Leave(const Ending& ending) {
  engine_.Record(ending, id());
  engine_.Leave(*this);
}

bool Call::CutIfTooLarge(int64_t message_bytes) {
  try {
    CheckMessageSize(message_bytes);
  } catch (const Error& error) {
    Cut(Ending::From(error));
    return true;
  }
  return false;
}

void Call::Review(const Interval& interval) {
  if (engine_.access.IsRevoked(caller())) {
    Cut({Ending::kUnauthenticated, "the bearer token was revoked"});
  } else if (lease_.IsEvicted()) {
    Cut({Ending::kUnavailable,
         "the server is full, and ended this call to give others their share"});
  }
  Watch(interval);
}

void Call::CheckMessageSize(int64_t bytes) const {
  if (bytes > engine_.limits.message_bytes)
    throw LimitError("the message is over the limit of {} bytes", engine_.limits.message_bytes);
}

Ending Call::IdleEnding() const {
  return {Ending::kDeadlineExceeded,
          fmt::format("the call was idle for {} s", engine_.limits.idle_seconds)};
}

Session& Call::StartSession(const v1::StreamConfig& config, v1::StreamInfo& info) {
  const Limits& limits = engine_.limits;
  // The session keeps copies of it.
  config_bytes_ = 3 * static_cast<int64_t>(config.SpaceUsedLong());
  lease_.HoldWork(config_bytes_ + frame_bytes_ + copy_bytes_);
  const auto admit = [this](int64_t bytes) {
    HoldWork(std::max(frame_bytes_, bytes), copy_bytes_);
  };
  session_ = std::make_unique<Session>(
      engine_.models.Find(config.options().model()), config,
      SessionSetup{.decoding = {.max_pixels = limits.pixels, .admit = admit},
                   .max_faces = limits.faces});
  *info.mutable_model() = session_->model_info();
  v1::Limits& told = *info.mutable_limits();
  told.set_message_bytes(limits.message_bytes);
  told.set_pixels(limits.pixels);
  told.set_faces(limits.faces);
  told.set_inputs_in_flight(limits.inputs_in_flight);
  told.set_idle_seconds(limits.idle_seconds);
  return *session_;
}

void Call::HoldWork(int64_t frame_bytes, int64_t copy_bytes) {
  constexpr int64_t kSurprisingBytes = 4 << 20;
  const int64_t more = frame_bytes + copy_bytes - frame_bytes_ - copy_bytes_;
  if (more == 0) return;
  lease_.HoldWork(config_bytes_ + frame_bytes + copy_bytes);
  frame_bytes_ = frame_bytes;
  copy_bytes_ = copy_bytes;
  // A frame far larger than those before it will take longer than they did.
  if (more > kSurprisingBytes) Scheduler::ExpectLongStep();
}

void Call::ReleaseAll() {
  session_.reset();
  lease_.Release();
}

}  // namespace mien

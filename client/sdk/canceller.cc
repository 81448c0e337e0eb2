#include "client/sdk/canceller.h"

#include "mien/client.h"

namespace mien::sdk {

Canceller::Watch::Watch(std::shared_ptr<Canceller> canceller, grpc::ClientContext& context)
    : canceller_(std::move(canceller)), context_(context) {
  if (!canceller_) return;
  const std::scoped_lock lock(canceller_->mutex_);
  canceller_->watches_.insert(this);
}

Canceller::Watch::~Watch() {
  if (!canceller_) return;
  const std::scoped_lock lock(canceller_->mutex_);
  canceller_->watches_.erase(this);
}

void Canceller::Watch::Check(const grpc::Status& status) const {
  if (status.ok()) return;
  if (cancelled_) throw RpcError({grpc::CANCELLED, "stopped while the server did not answer"});
  throw RpcError(status);
}

Canceller::Canceller(std::function<bool()> should_stop)
    : should_stop_(std::move(should_stop)), thread_([this] { Run(); }) {}

Canceller::~Canceller() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  ended_.notify_all();
  thread_.join();
}

void Canceller::Run() {
  constexpr std::chrono::milliseconds kTick(50);
  constexpr std::chrono::seconds kPatience(1);
  Clock::time_point last_going_on = Clock::now();
  std::unique_lock lock(mutex_);
  while (!ended_.wait_for(lock, kTick, [this] { return ending_; })) {
    const Clock::time_point now = Clock::now();
    if (watches_.empty() || !should_stop_()) last_going_on = now;
    for (Watch* watch : watches_) {
      if (std::max(last_going_on, watch->waiting_since_.load()) < now - kPatience &&
          !watch->cancelled_.exchange(true)) {
        watch->context_.TryCancel();
      }
    }
  }
}

}  // namespace mien::sdk

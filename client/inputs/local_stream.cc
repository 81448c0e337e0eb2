#include "client/inputs/local_stream.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

#include "core/base/stopwatch.h"
#include "core/session/catch_up.h"

namespace mien {
namespace {

class DirectStream final : public sdk::Stream {
 public:
  DirectStream(ModelHandle model, const v1::StreamConfig& config, const SessionSetup& setup,
               sdk::ResultHandler handle)
      : session_(std::move(model), config, setup), handle_(std::move(handle)) {
    *info_.mutable_model() = session_.model_info();
  }

  const v1::StreamInfo& info() const override { return info_; }
  void Send(const v1::AnalyzeRequest& request) override { Process(request, false); }
  void AwaitAnswers(std::chrono::steady_clock::time_point /*deadline*/) override {}
  void Finish() override {
    session_.Finish(out_);
    Deliver();
  }

  void Process(const v1::AnalyzeRequest& request, bool drop) {
    session_.Process(request, out_, drop);
    Deliver();
  }

 private:
  void Deliver() {
    for (const v1::FrameResult& result : out_.results()) handle_(result);
    out_.Clear();
  }

  Session session_;
  sdk::ResultHandler handle_;
  v1::StreamInfo info_;
  v1::AnalyzeResponse out_;
};

class QueuedStream final : public sdk::Stream {
 public:
  explicit QueuedStream(std::unique_ptr<DirectStream> direct)
      : direct_(std::move(direct)), worker_([this] { Work(); }) {}
  QueuedStream(const QueuedStream&) = delete;
  QueuedStream& operator=(const QueuedStream&) = delete;

  ~QueuedStream() override {
    {
      const std::scoped_lock lock(mutex_);
      closed_ = true;
    }
    changed_.notify_all();
    worker_.join();
  }

  const v1::StreamInfo& info() const override { return direct_->info(); }

  void Send(const v1::AnalyzeRequest& request) override {
    // Enough of even the largest raw frames to tell that a newer one is there.
    constexpr size_t kMostBytes = 32 << 20;
    const size_t room = std::clamp<size_t>(kMostBytes / (1 + request.ByteSizeLong()), 3, kCapacity);
    Waiting input{request};
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || queue_.size() < room; });
    if (failure_) std::rethrow_exception(failure_);
    queue_.push_back(std::move(input));
    changed_.notify_all();
  }

  void AwaitAnswers(std::chrono::steady_clock::time_point deadline) override {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline, [this] { return failure_ || queue_.empty(); });
  }

  void Finish() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return failure_ || queue_.empty(); });
    if (failure_) std::rethrow_exception(failure_);
    direct_->Finish();
  }

 private:
  struct Waiting {
    v1::AnalyzeRequest request;
    Stopwatch since;
  };
  static constexpr size_t kCapacity = 64;

  void Work() {
    CatchUp catch_up;
    std::unique_lock lock(mutex_);
    while (!failure_) {
      changed_.wait(lock, [this] { return closed_ || !queue_.empty(); });
      if (closed_) return;
      // It stays in the queue until it is answered.
      const Waiting& input = queue_.front();
      const bool drop = catch_up.ShouldDrop(input.since.Seconds(), queue_.size() - 1, kCapacity);
      lock.unlock();
      std::exception_ptr failure;
      try {
        direct_->Process(input.request, drop);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      failure_ = failure;
      queue_.pop_front();
      changed_.notify_all();
    }
  }

  std::unique_ptr<DirectStream> direct_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Waiting> queue_;
  std::exception_ptr failure_;
  bool closed_ = false;
  std::thread worker_;
};

}  // namespace

std::unique_ptr<sdk::Stream> OpenLocalStream(ModelHandle model, const v1::StreamConfig& config,
                                             const SessionSetup& setup, sdk::ResultHandler handle) {
  auto direct = std::make_unique<DirectStream>(std::move(model), config, setup, std::move(handle));
  if (!config.live()) return direct;
  return std::make_unique<QueuedStream>(std::move(direct));
}

}  // namespace mien

#include "server/service/queries.h"

namespace mien {
namespace {

constexpr size_t kMostQueries = 2048;
constexpr int64_t kMostQueryBytes = 16 << 10;

}  // namespace

// It reads on to the half-close, after which the client can make gRPC hold nothing more.
class Queries::Reactor : public RawReactor, public std::enable_shared_from_this<Reactor> {
 public:
  Reactor(Queries& queries, Answerer answer) : queries_(queries), answer_(std::move(answer)) {}

  void Start(const Peer& peer) {
    self_ = shared_from_this();
    reader_ = std::make_unique<TransitMeter::Reader>(
        queries_.meter_, peer.address, [weak = weak_from_this()](int64_t bytes, bool /*sure*/) {
          if (const auto self = weak.lock()) self->OnTransit(bytes);
        });
    reader_->BeginRead();
    StartRead(&buffer_);
  }

  void Refresh() {
    const std::scoped_lock lock(mutex_);
    if (phase_ == Phase::kWaiting) Respond();
  }

  void Refuse(const Ending& ending) {
    const std::scoped_lock lock(mutex_);
    if (!refusal_) refusal_ = ending;
    if (phase_ == Phase::kReading || phase_ == Phase::kWaiting) End(ending);
  }

  void OnReadDone(bool ok) override {
    const std::scoped_lock lock(mutex_);
    const size_t bytes = ok ? buffer_.Length() : 0;
    if (ok) reader_->EndRead(bytes);
    if (phase_ != Phase::kReading) return;
    if (ok == request_.has_value())
      return End({Ending::kInvalidArgument, "the call takes one message"});
    if (bytes > kMostQueryBytes)
      return End({Ending::kResourceExhausted, "the message is too large"});
    if (!ok) {
      reader_->EndRead(0);
      return Respond();
    }
    grpc::Slice slice;
    request_.emplace();
    if (buffer_.DumpToSingleSlice(&slice).ok()) request_->assign(slice.begin(), slice.end());
    buffer_.Clear();
    reader_->BeginRead();
    StartRead(&buffer_);
  }

  void OnWriteDone(bool ok) override {
    const std::scoped_lock lock(mutex_);
    if (phase_ != Phase::kWriting) return;
    ok && !refusal_ ? Respond() : End(refusal_.value_or(Ending{Ending::kCancelled}));
  }

  void OnCancel() override { Refuse({Ending::kCancelled}); }

  void OnDone() override {
    const std::shared_ptr<Reactor> self = std::move(self_);
    const std::scoped_lock lock(queries_.mutex_);
    queries_.open_.remove(self);
  }

 private:
  enum class Phase : uint8_t { kReading, kWriting, kWaiting, kEnded };

  // A query's read is soon over. Only one that lasts is blamed for its connection's traffic.
  void OnTransit(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (phase_ == Phase::kReading && bytes > kMostQueryBytes && ++warnings_ > 1)
      End({Ending::kUnavailable, "the message is too large, or too slow in coming"});
  }

  void Respond() {
    Answer answer;
    try {
      answer = answer_(request_.value_or(""));
    } catch (const std::exception& error) {
      answer.ending = Ending::From(error);
    }
    if (answer.ending && answer.ending->code != Ending::kOk) return End(*answer.ending);
    phase_ = Phase::kWaiting;
    if (std::exchange(sent_, answer.message) == answer.message) return;
    const grpc::Slice slice(answer.message);
    buffer_ = grpc::ByteBuffer(&slice, 1);
    phase_ = answer.ending ? Phase::kEnded : Phase::kWriting;
    answer.ending ? StartWriteAndFinish(&buffer_, {}, grpc::Status::OK) : StartWrite(&buffer_);
  }

  void End(const Ending& ending) {
    phase_ = Phase::kEnded;
    reader_->Discard();
    Finish(ToStatus(ending));
  }

  Queries& queries_;
  Answerer answer_;
  // Until gRPC is done with it.
  std::shared_ptr<Reactor> self_;
  std::unique_ptr<TransitMeter::Reader> reader_;
  // gRPC never calls a reaction from inside the operation that it answers.
  std::mutex mutex_;
  Phase phase_ = Phase::kReading;
  int warnings_ = 0;
  grpc::ByteBuffer buffer_;
  std::optional<std::string> request_;
  std::optional<std::string> sent_;
  std::optional<Ending> refusal_;
};

RawReactor* Queries::Start(const Peer& peer, Answerer answer) {
  const auto reactor = std::make_shared<Reactor>(*this, std::move(answer));
  reactor->Start(peer);
  std::shared_ptr<Reactor> oldest;
  {
    const std::scoped_lock lock(mutex_);
    open_.push_back(reactor);
    if (open_.size() > kMostQueries) {
      oldest = std::move(open_.front());
      open_.pop_front();
    }
  }
  if (oldest) oldest->Refuse({Ending::kUnavailable, "too many health checks are open"});
  return reactor.get();
}

void Queries::Refresh() {
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<Reactor>> open(open_.begin(), open_.end());
  lock.unlock();
  for (const std::shared_ptr<Reactor>& reactor : open) reactor->Refresh();
}

}  // namespace mien

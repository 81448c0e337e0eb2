#include "client/inputs/feed.h"
#include "client/inputs/video_sender.h"
#include "common/console.h"
#include "common/signals.h"
#include "core/base/error.h"

namespace mien {
namespace {

// One live source, as a run of streams. Frames, times and face ids count on from one to the next.
class LiveFeed {
 public:
  LiveFeed(Backend& backend, const Input& input, v1::StreamConfig config, Receiver& receiver)
      : backend_(backend),
        input_(input),
        config_(std::move(config)),
        selection_(config_.selection()),
        receiver_(receiver) {
    config_.set_live(true);
  }

  void Run() {
    // A source that does not open at first is a mistake, not a break.
    OpenSource();
    while (!IsOver()) {
      try {
        if (!demuxer_) OpenSource();
        RunStream();
        if (is_pipe() || IsOver()) break;
        Pause("the source has ended");
      } catch (const sdk::RpcError& error) {
        if (StopRequested()) break;
        if (!backend_.ShouldRetry(error)) throw;
        Pause(error.what());
      } catch (const Error& error) {
        if (demuxer_) throw;
        Pause(error.what());
      }
    }
    if (is_pipe() && !failure_.empty()) throw Error("{}", failure_);
  }

 private:
  bool is_pipe() const { return input_.source == SourceKind::kPipe; }
  int64_t ElapsedMicroseconds() const { return clock_ ? std::llround(1e6 * clock_->Seconds()) : 0; }
  bool IsOver() const {
    return StopRequested() || ended_ ||
           (selection_.end_us() > 0 && !is_pipe() &&
            ElapsedMicroseconds() > selection_.end_us() + 500'000);
  }
  void OpenSource() {
    demuxer_ =
        std::make_unique<Demuxer>(input_.address, input_.source, [this] { return IsOver(); });
  }

  std::optional<Packet> NextPacket() {
    std::optional<Packet> packet;
    try {
      if (!IsOver()) packet = demuxer_->Next();
    } catch (const Error& error) {
      failure_ = error.what();
    }
    if (packet) ++packets_;
    if (!packet && is_pipe()) ended_ = true;
    return packet;
  }

  void RunStream() {
    std::optional<Packet> packet = NextPacket();
    while (packet && !packet->key) packet = NextPacket();
    if (!packet) return;
    // The frames between the last result and this key frame are lost.
    const uint64_t frames_before = packets_ - 1;
    const int64_t time_before_us =
        clock_ ? std::max(ElapsedMicroseconds(), last_time_us_ + 1000) : 0;
    if (!clock_) clock_.emplace();
    if (!Reselect(time_before_us)) return;
    VideoSender sender(backend_, config_, demuxer_->format(),
                       [this, frames_before, time_before_us,
                        first_face = next_face_](const v1::FrameResult& result) {
                         Deliver(result, frames_before, time_before_us, first_face);
                       });
    receiver_.unsent += static_cast<int64_t>(frames_before - std::min(frames_before, last_frame_));
    last_frame_ = frames_before;
    const std::string& checksum = sender.stream().info().model().checksum();
    if (const std::string before = std::exchange(receiver_.checksum, checksum);
        !before.empty() && before != checksum) {
      Say(fmt::format("{}: from frame {} the model's checksum is {}", input_.name,
                      frames_before + 1, checksum));
    }
    backoff_ = {};
    paused_ = false;
    const auto start = std::chrono::steady_clock::now();
    for (; packet; packet = NextPacket()) {
      // A pipe may deliver a recording faster than it plays. That is no reason to drop frames.
      const std::chrono::microseconds due(
          std::llround(1e6 * std::min(sender.SecondsTo(*packet), 1e9)));
      if (is_pipe()) sender.stream().AwaitAnswers(start + due + std::chrono::milliseconds(100));
      if (!sender.Send(*packet)) ended_ = true;
    }
    sender.Finish();
  }

  // The selection as a stream that starts at `now_us` sees it. False if it is over.
  bool Reselect(int64_t now_us) {
    ended_ = selection_.end_us() > 0 && selection_.end_us() <= now_us;
    config_.mutable_selection()->set_start_us(std::max<int64_t>(0, selection_.start_us() - now_us));
    config_.mutable_selection()->set_end_us(std::max<int64_t>(0, selection_.end_us() - now_us));
    return !ended_;
  }

  void Deliver(v1::FrameResult result, uint64_t frames_before, int64_t time_before_us,
               uint32_t first_face) {
    // A live picture mends itself at the next key frame.
    if (!result.error().empty()) return;
    result.set_id(last_frame_ = frames_before + result.id());
    result.set_timestamp_us(last_time_us_ = time_before_us + result.timestamp_us());
    for (v1::Face& face : *result.mutable_faces()) {
      face.set_id(first_face + face.id());
      next_face_ = std::max(next_face_, face.id() + 1);
    }
    backend_.NoteProgress();
    receiver_.result(result);
  }

  void Pause(const std::string& reason) {
    if (!std::exchange(paused_, true))
      Say(fmt::format("{}: {}; trying again", input_.name, reason));
    if (!is_pipe()) {
      demuxer_.reset();
      return backend_.Wait(backoff_);
    }
    // A pipe cannot be opened again, and what it holds grows stale.
    const double seconds = backoff_.NextSeconds();
    for (const Stopwatch watch; watch.Seconds() < seconds && NextPacket();) continue;
    if (ended_) failure_ = reason;
  }

  Backend& backend_;
  const Input& input_;
  v1::StreamConfig config_;
  const v1::FrameSelection selection_;
  Receiver& receiver_;
  std::unique_ptr<Demuxer> demuxer_;
  // From the first key frame.
  std::optional<Stopwatch> clock_;
  Backoff backoff_;
  std::string failure_;
  uint64_t packets_ = 0;
  uint64_t last_frame_ = 0;
  int64_t last_time_us_ = 0;
  uint32_t next_face_ = 0;
  bool paused_ = false;
  bool ended_ = false;
};

}  // namespace

void FeedLive(Backend& backend, const Input& input, v1::StreamConfig config, Receiver& receiver) {
  LiveFeed(backend, input, std::move(config), receiver).Run();
}

}  // namespace mien

#include <utility>

#include "client/inputs/feed.h"
#include "client/inputs/video_sender.h"
#include "core/base/error.h"

namespace mien {
namespace {

// One live source, as a run of streams. Frames, times and face ids count on from one to the next.
class LiveFeed {
 public:
  LiveFeed(Backend& backend, const Input& input, v1::StreamConfig config, ResultSink& sink)
      : backend_(backend),
        input_(input),
        config_(std::move(config)),
        selection_(config_.selection()),
        sink_(sink) {}

  void Run() {
    // A source that does not open at first is a mistake, not a break.
    OpenSource();
    is_recording_ = demuxer_->is_recording();
    if (!is_recording_) config_.set_live(true);
    while (!IsOver()) {
      try {
        if (!demuxer_) OpenSource();
        RunStream();
        if (is_recording_ || IsOver()) break;
        Pause(failure_.empty() ? "the source has ended" : std::exchange(failure_, {}));
      } catch (const sdk::RpcError& error) {
        if (is_stopped()) break;
        if (!backend_.ShouldRetry(error)) throw;
        Pause(error.what());
      } catch (const Error& error) {
        if (demuxer_) throw;
        Pause(error.what());
      }
    }
    if (is_recording_) ThrowAnyFailure();
  }

 private:
  // What a stream's own numbers count on from.
  struct Origin {
    uint64_t frames = 0;
    int64_t time_us = 0;
    uint32_t face_id = 0;
  };

  bool is_stopped() const { return backend_.caller().stop_requested(); }
  bool may_drop() const { return config_.live(); }
  int64_t ElapsedMicroseconds() const { return clock_ ? std::llround(1e6 * clock_->Seconds()) : 0; }
  bool IsOver() const {
    return is_stopped() || ended_ ||
           (selection_.end_us() > 0 && !is_recording_ &&
            ElapsedMicroseconds() > selection_.end_us() + 500'000);
  }
  void ThrowAnyFailure() const {
    for (const std::string* failure : {&failure_, &frame_failure_}) {
      if (!failure->empty()) throw Error("{}", *failure);
    }
  }
  void OpenSource() {
    demuxer_ = std::make_unique<Demuxer>(
        input_.address, input_.source, [this] { return IsOver(); }, input_.camera);
  }

  std::optional<Packet> NextPacket() {
    std::optional<Packet> packet;
    try {
      if (!IsOver()) packet = demuxer_->Next();
    } catch (const Error& error) {
      // Ctrl-C also ends a pipe's writer, in the middle of a frame.
      if (!IsOver()) failure_ = error.what();
    }
    if (packet) frames_read_ += 1 + packet->frames_left_out;
    if (!packet && is_recording_) ended_ = true;
    return packet;
  }

  // A recording has its own clock. A camera's begins afresh each time that it is opened.
  int64_t TimeOfFirst(const Packet& packet) {
    if (!clock_) {
      clock_.emplace();
      first_pts_ = packet.pts;
      return 0;
    }
    const int64_t time_us =
        is_recording_ && first_pts_ && packet.pts
            ? ToMicroseconds(static_cast<double>(*packet.pts) - static_cast<double>(*first_pts_),
                             demuxer_->format().time_base)
            : ElapsedMicroseconds();
    return std::max(time_us, last_time_us_ + 1000);
  }

  void RunStream() {
    std::optional<Packet> packet = NextPacket();
    while (packet && !packet->key && (may_drop() || clock_)) packet = NextPacket();
    if (!packet) return;
    // The frames between the last result and this one are lost.
    packet->frames_left_out = 0;
    const Origin origin{frames_read_ - 1, TimeOfFirst(*packet), next_face_};
    if (!Reselect(origin.time_us)) return;
    VideoSender sender(backend_, config_, *demuxer_,
                       [this, origin](const v1::FrameResult& result) { Deliver(result, origin); });
    sink_.unsent += static_cast<int64_t>(origin.frames - std::min(origin.frames, last_frame_));
    last_frame_ = origin.frames;
    NoteModel(sender.stream().info().model().checksum());
    backoff_ = {};
    paused_ = false;
    const auto start = std::chrono::steady_clock::now();
    for (; packet; packet = NextPacket()) {
      if (is_recording_ && may_drop()) {
        // A pipe may deliver faster than it plays. That is no reason to drop frames.
        const std::chrono::microseconds due(
            std::llround(1e6 * std::min(sender.SecondsTo(*packet), 1e9)));
        sender.stream().AwaitAnswers(start + due + std::chrono::milliseconds(100));
      }
      if (!sender.Send(*packet)) ended_ = true;
    }
    sender.Finish();
    if (const std::optional<int64_t> end_us = sender.EndMicroseconds())
      sink_.end_us = origin.time_us + *end_us;
    if (!may_drop() && failure_.empty()) failure_ = sender.damage();
  }

  void NoteModel(const std::string& checksum) {
    const std::string before = std::exchange(sink_.checksum, checksum);
    if (before.empty() || before == checksum) return;
    backend_.caller().note(fmt::format("{}: from frame {} the model's checksum is {}", input_.name,
                                       last_frame_ + 1, checksum));
  }

  // The selection as a stream that starts at `now_us` sees it. False if it is over.
  bool Reselect(int64_t now_us) {
    ended_ = selection_.end_us() > 0 && selection_.end_us() <= now_us;
    config_.mutable_selection()->set_start_us(std::max<int64_t>(0, selection_.start_us() - now_us));
    config_.mutable_selection()->set_end_us(std::max<int64_t>(0, selection_.end_us() - now_us));
    return !ended_;
  }

  void Deliver(v1::FrameResult result, const Origin& origin) {
    if (!result.error().empty()) {
      // A camera's picture mends itself at the next key frame.
      if (!may_drop() && !is_stopped() && frame_failure_.empty()) frame_failure_ = result.error();
      return;
    }
    result.set_id(last_frame_ = origin.frames + result.id());
    result.set_timestamp_us(last_time_us_ = origin.time_us + result.timestamp_us());
    for (v1::Face& face : *result.mutable_faces()) {
      face.set_id(origin.face_id + face.id());
      next_face_ = std::max(next_face_, face.id() + 1);
    }
    backend_.NoteProgress();
    sink_.result(result);
  }

  void Pause(const std::string& reason) {
    if (!std::exchange(paused_, true))
      backend_.caller().note(fmt::format("{}: {}; trying again", input_.name, reason));
    if (!is_recording_) {
      demuxer_.reset();
      backend_.Wait(backoff_);
    } else if (!may_drop()) {
      failure_ = "frames were lost when the server went away: " + reason;
      backend_.Wait(backoff_);
    } else {
      // A pipe cannot be opened again, and what it holds grows stale.
      const double seconds = backoff_.NextSeconds();
      for (const Stopwatch watch; watch.Seconds() < seconds && NextPacket();) continue;
      if (ended_) failure_ = reason;
    }
  }

  Backend& backend_;
  const Input& input_;
  v1::StreamConfig config_;
  const v1::FrameSelection selection_;
  ResultSink& sink_;
  std::unique_ptr<Demuxer> demuxer_;
  bool is_recording_ = false;
  // From the first frame.
  std::optional<Stopwatch> clock_;
  std::optional<int64_t> first_pts_;
  Backoff backoff_;
  // Apart, since results may come on another thread.
  std::string failure_;
  std::string frame_failure_;
  uint64_t frames_read_ = 0;
  uint64_t last_frame_ = 0;
  int64_t last_time_us_ = 0;
  uint32_t next_face_ = 0;
  bool paused_ = false;
  bool ended_ = false;
};

}  // namespace

void FeedLive(Backend& backend, const Input& input, v1::StreamConfig config, ResultSink& sink) {
  LiveFeed(backend, input, std::move(config), sink).Run();
}

}  // namespace mien

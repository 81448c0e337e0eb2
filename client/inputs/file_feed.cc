#include "client/inputs/feed.h"
#include "client/inputs/video_sender.h"
#include "core/base/error.h"
#include "core/demux/frame_reader.h"
#include "core/media/picture.h"
#include "core/session/messages.h"

namespace mien {
namespace {

// One try at sending the whole input.
class Attempt {
 public:
  Attempt(Backend& backend, const Input& input, const v1::StreamConfig& config, ResultSink& sink,
          int cores, uint64_t& last_id)
      : backend_(backend),
        input_(input),
        config_(config),
        sink_(sink),
        cores_(cores),
        last_id_(last_id) {}

  void Run() {
    input_.type == Input::Type::kVideo ? SendVideo() : SendPictures();
    for (const std::string* failure : {&read_failure_, &frame_failure_}) {
      if (!failure->empty()) throw Error("{}", *failure);
    }
    const bool trimmed = config_.selection().start_us() > 0;
    if (last_id_ == 0)
      throw Error("it has no frame{}", trimmed ? " in the chosen time" : " that can be decoded");
  }

 private:
  sdk::ResultHandler Handler() {
    return [this](const v1::FrameResult& result) {
      if (!result.error().empty()) {
        if (frame_failure_.empty()) frame_failure_ = AtPicture(result.id(), result.error());
      } else if (result.id() > last_id_) {
        last_id_ = result.id();
        backend_.NoteProgress();
        sink_.result(result);
      }
    };
  }

  std::string AtPicture(uint64_t id, const std::string& problem) const {
    if (input_.type != Input::Type::kSequence) return problem;
    return fmt::format("{}: {}", input_.PictureOf(id).filename().string(), problem);
  }

  void CheckModel(const sdk::Stream& stream) {
    const std::string& checksum = stream.info().model().checksum();
    if (sink_.checksum.empty()) sink_.checksum = checksum;
    if (sink_.checksum != checksum) throw ModelChanged();
  }

  void Advance(double share) const {
    if (backend_.caller().stop_requested()) throw Error("stopped");
    if (sink_.progress) sink_.progress(share);
  }

  void SendVideo() {
    Demuxer demuxer(input_.address, SourceKind::kFile, backend_.caller().stop_requested);
    PacketSkipper packets(demuxer, config_.selection().start_us());
    VideoSender sender(backend_, config_, demuxer, Handler(), cores_);
    CheckModel(sender.stream());
    while (true) {
      std::optional<Packet> packet;
      try {
        packet = packets.Next();
      } catch (const Error& error) {
        read_failure_ = error.what();
      }
      Advance(demuxer.progress());
      if (!packet || !sender.Send(*packet)) break;
    }
    sender.Finish();
    sink_.end_us = sender.EndMicroseconds();
    if (read_failure_.empty()) read_failure_ = sender.damage();
  }

  void SendPictures() {
    const bool still = input_.type == Input::Type::kPicture;
    FrameSelector selector = FromMessage(still ? v1::FrameSelection() : config_.selection());
    v1::StreamConfig config = config_;
    config.clear_selection();
    config.set_unrelated_pictures(still);
    const std::unique_ptr<sdk::Stream> stream = backend_.Open(config, Handler());
    CheckModel(*stream);
    v1::AnalyzeRequest request;
    v1::Picture& picture = *request.mutable_picture();
    for (size_t i = 0; i < input_.files.size(); ++i) {
      picture.set_id(input_.frames[i]);
      picture.set_timestamp_us(still ? 0 : input_.TimeOf(picture.id()));
      if (selector.Takes(picture.timestamp_us()) && Load(input_.files[i], picture))
        stream->Send(request);
      Advance(static_cast<double>(i + 1) / static_cast<double>(input_.files.size()));
    }
    stream->Finish();
    if (!still) sink_.end_us = input_.TimeOf(input_.frames.back() + 1);
  }

  bool Load(const Path& path, v1::Picture& picture) {
    try {
      if (std::string bytes = ReadFile(path); IsJpegOrPng(bytes)) {
        picture.set_encoded(std::move(bytes));
      } else {
        SetRawPicture(ReadPicture(path).pixels, picture);
      }
      return true;
    } catch (const Error& error) {
      if (read_failure_.empty()) read_failure_ = AtPicture(picture.id(), error.what());
      return false;
    }
  }

  Backend& backend_;
  const Input& input_;
  const v1::StreamConfig& config_;
  ResultSink& sink_;
  int cores_;
  // Of the last result handed on, in this attempt or an earlier one.
  uint64_t& last_id_;
  // Apart, since results may come on another thread.
  std::string read_failure_;
  std::string frame_failure_;
};

}  // namespace

void FeedFile(Backend& backend, const Input& input, const v1::StreamConfig& config,
              ResultSink& sink, int cores) {
  if (!input.failure.empty()) throw Error("{}", input.failure);
  uint64_t last_id = 0;
  Backoff backoff;
  for (bool has_warned = false;;) {
    try {
      return Attempt(backend, input, config, sink, cores, last_id).Run();
    } catch (const NeedsOneThread&) {
      cores = 1;
    } catch (const sdk::RpcError& error) {
      if (!backend.ShouldRetry(error)) throw;
      if (!std::exchange(has_warned, true))
        backend.caller().note(fmt::format("{}: {}; trying again", input.name, error.what()));
      backend.Wait(backoff);
    }
  }
}

}  // namespace mien

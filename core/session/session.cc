#include "mien/session.h"

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/session/episodes.h"
#include "core/session/messages.h"
#include "core/session/resting_faces.h"
#include "core/session/session_setup.h"
#include "core/session/video_frames.h"

namespace mien {
namespace {

AnalyzerOptions ReadConfig(const v1::StreamConfig& config, int most_faces) {
  AnalyzerOptions options = FromMessage(config.options(), most_faces);
  options.still_pictures = config.unrelated_pictures();
  return options;
}

v1::FrameResult NewResult(uint64_t id, int64_t timestamp_us) {
  v1::FrameResult result;
  result.set_id(id);
  result.set_timestamp_us(timestamp_us);
  return result;
}

v1::FrameResult AnalyzeFrame(Analyzer& analyzer, const v1::Options& options, const Frame& frame) {
  v1::FrameResult result = NewResult(frame.number, frame.timestamp_us);
  result.set_width(frame.size().width);
  result.set_height(frame.size().height);
  for (const FaceResult& face : analyzer.Analyze(frame))
    ToMessage(face, analyzer, options, *result.add_faces());
  if (const Overlooked& missed = analyzer.overlooked(); missed.face_pixels + missed.turn_deg > 0) {
    result.mutable_overlooked()->set_face_pixels(missed.face_pixels);
    result.mutable_overlooked()->set_turn_deg(missed.turn_deg);
  }
  return result;
}

}  // namespace

class Session::Impl {
 public:
  Impl(ModelHandle model, const v1::StreamConfig& config, const SessionSetup& setup)
      : model_(std::move(model)),
        options_(config.options()),
        analysis_(ReadConfig(config, setup.max_faces)),
        baselines_(analysis_.baselines),
        decoding_(setup.decoding),
        analyzer_(model_, analysis_),
        info_(ToMessage(analyzer_)),
        selector_(FromMessage(config.selection())) {
    decoding_.min_face_pixels = analysis_.tracking.min_face_pixels;
    if (setup.video || config.has_video())
      video_.emplace(setup.video ? *setup.video : FromMessage(config.video()), selector_, decoding_,
                     setup.cores);
    if (config.episodes() && config.unrelated_pictures())
      throw Error("unrelated pictures have no episodes");
    if (config.episodes()) episodes_.emplace(info_, config, EpisodeTracker::Keep::kEpisodesOnly);
    if (config.has_resting()) BeginResting(config.resting());
  }

  const v1::ModelInfo& info() const { return info_; }
  bool is_past_end() const { return video_ && video_->is_past_end(); }

  WorkDone Process(const v1::AnalyzeRequest& request, v1::AnalyzeResponse& out, bool drop) {
    if (request.has_resting()) {
      BeginResting(request.resting());
      return {};
    }
    if (request.has_packet()) return ProcessPacket(FromMessage(request.packet()), out, drop);
    if (request.has_jump()) return ProcessPacket(FromMessage(request.jump()), out, drop);
    if (video_ || !request.has_picture()) RefuseInput();
    const v1::Picture& picture = request.picture();
    try {
      return ProcessPicture(picture.id(), picture.timestamp_us(), out, drop,
                            [&] { return Read(picture); });
    } catch (const BusyError&) {
      throw;
    } catch (const Error& error) {
      (*out.add_results() = NewResult(picture.id(), picture.timestamp_us()))
          .set_error(error.what());
      return {.errors = 1};
    }
  }

  Frame Read(const v1::Picture& picture) const { return FromMessage(picture, decoding_); }

  Frame Wrap(const PixelView& pixels) const {
    const std::string_view bytes(reinterpret_cast<const char*>(pixels.data.data()),
                                 pixels.data.size());
    return WrapRawPicture(
        {FromMessage(pixels.format), pixels.width, pixels.height, pixels.stride, bytes}, decoding_);
  }

  // `decode` is called only if the pixels are needed.
  WorkDone ProcessPicture(uint64_t id, int64_t timestamp_us, v1::AnalyzeResponse& out, bool drop,
                          const std::function<Frame()>& decode) {
    if (video_) RefuseInput();
    const bool selected = selector_.Takes(timestamp_us);
    const Stopwatch watch;
    Frame frame = !drop && (selected || IsResting(timestamp_us)) ? decode() : Frame();
    frame.number = id;
    frame.timestamp_us = timestamp_us;
    WorkDone work{.decode_seconds = watch.Seconds()};
    Take(frame, selected, drop, out, work);
    return work;
  }

  // No packet drains the decoder.
  WorkDone ProcessPacket(const std::optional<Packet>& packet, v1::AnalyzeResponse& out, bool drop) {
    if (!video_) RefuseInput();
    WorkDone work;
    const Stopwatch watch;
    const std::string damage = video_->Decode(
        packet, [&](const Frame& frame, bool selected) { Take(frame, selected, drop, out, work); });
    work.decode_seconds = watch.Seconds() - work.analysis_seconds;
    if (!damage.empty()) {
      out.add_results()->set_error(damage);
      ++work.errors;
    }
    return work;
  }

  WorkDone Finish(v1::AnalyzeResponse& out) {
    const WorkDone work = video_ ? ProcessPacket(std::nullopt, out, false) : WorkDone();
    EndResting(out);
    if (episodes_) episodes_->Finish(end_us_, *out.mutable_episodes());
    return work;
  }

 private:
  // A stretch that is being measured. It has an analyzer of its own, which starts with it and has
  // neither smoothing nor a baseline, so that it measures the same whatever came before.
  struct Resting {
    v1::Stretch stretch;
    Analyzer analyzer;
    RestingFaceMeter meter;
  };

  [[noreturn]] void RefuseInput() const {
    throw Error("after a config {} `video`, every message must be a {}",
                video_ ? "with" : "without", video_ ? "packet" : "picture");
  }

  // Every frame comes here, in order. Its pixels may be missing if nothing needs them.
  void Take(const Frame& frame, bool selected, bool drop, v1::AnalyzeResponse& out,
            WorkDone& work) {
    const Stopwatch watch;
    NoteEnd(frame.timestamp_us);
    if (resting_ && frame.timestamp_us >= resting_->stretch.end_us()) EndResting(out);
    if (resting_ && !drop && IsResting(frame.timestamp_us))
      resting_->meter.Add(AnalyzeFrame(resting_->analyzer, options_, frame));
    if (selected && drop) {
      (*out.add_results() = NewResult(frame.number, frame.timestamp_us)).set_dropped(true);
      ++work.dropped;
    } else if (selected) {
      v1::FrameResult result = AnalyzeFrame(analyzer_, options_, frame);
      if (episodes_) episodes_->Add(result, *out.mutable_episodes());
      ++work.frames;
      work.faces += result.faces_size();
      *out.add_results() = std::move(result);
    }
    work.analysis_seconds += watch.Seconds();
  }

  // The newest frame is taken to last as long as the one before it.
  void NoteEnd(int64_t timestamp_us) {
    const int64_t time_us = std::clamp(timestamp_us, INT64_MIN / 4, INT64_MAX / 4);
    if (newest_us_) end_us_ = 2 * time_us - *newest_us_;
    newest_us_ = time_us;
  }

  bool IsResting(int64_t timestamp_us) const {
    return resting_ && timestamp_us >= resting_->stretch.start_us() &&
           timestamp_us < resting_->stretch.end_us();
  }

  void BeginResting(const v1::Stretch& stretch) {
    resting_.reset();
    if (stretch.start_us() == 0 && stretch.end_us() == 0)
      return analyzer_.SetBaselines(baselines_ = analysis_.baselines);
    if (stretch.end_us() <= stretch.start_us())
      throw Error("the resting stretch must end after its start");
    if (analysis_.still_pictures) throw Error("unrelated pictures share no resting face");
    AnalyzerOptions plain = analysis_;
    plain.smoothing = false;
    plain.baselines.clear();
    resting_ = std::make_unique<Resting>(Resting{stretch, Analyzer(model_, std::move(plain))});
  }

  void EndResting(v1::AnalyzeResponse& out) {
    if (!resting_) return;
    for (int i = 0; i < std::ssize(baselines_); ++i) {
      const v1::RestingFace& face = *out.add_resting_faces() =
          resting_->meter.Measure(options_.regions().empty() ? "" : options_.regions(i).name());
      if (face.error().empty()) baselines_[i] = FromMessage(face.baseline());
    }
    analyzer_.SetBaselines(baselines_);
    resting_.reset();
  }

  ModelHandle model_;
  v1::Options options_;
  AnalyzerOptions analysis_;
  // Those in use: the config's, until a resting stretch replaces them.
  std::vector<Baseline> baselines_;
  DecodeOptions decoding_;
  Analyzer analyzer_;
  v1::ModelInfo info_;
  // For pictures. A video has its own.
  FrameSelector selector_;
  std::optional<VideoFrames> video_;
  std::unique_ptr<Resting> resting_;
  std::optional<EpisodeTracker> episodes_;
  std::optional<int64_t> newest_us_;
  std::optional<int64_t> end_us_;
};

ModelHandle LoadModel(const std::filesystem::path& bundle) { return Model::Read(bundle); }

Session::Session(ModelHandle model, const v1::StreamConfig& config)
    : Session(std::move(model), config, {}) {}
Session::Session(ModelHandle model, const v1::StreamConfig& config, const SessionSetup& setup)
    : impl_(std::make_unique<Impl>(std::move(model), config, setup)) {}
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

const v1::ModelInfo& Session::model_info() const { return impl_->info(); }
bool Session::is_past_end() const { return impl_->is_past_end(); }

WorkDone Session::Process(const v1::AnalyzeRequest& request, v1::AnalyzeResponse& out, bool drop) {
  return impl_->Process(request, out, drop);
}

WorkDone Session::Process(const Packet& packet, v1::AnalyzeResponse& out, bool drop) {
  return impl_->ProcessPacket(packet, out, drop);
}

WorkDone Session::Process(const v1::Picture& picture, v1::AnalyzeResponse& out) {
  return impl_->ProcessPicture(picture.id(), picture.timestamp_us(), out, false,
                               [&] { return impl_->Read(picture); });
}

WorkDone Session::Process(const PixelView& pixels, v1::AnalyzeResponse& out) {
  return impl_->ProcessPicture(pixels.id, pixels.timestamp_us, out, false,
                               [&] { return impl_->Wrap(pixels); });
}

WorkDone Session::Finish(v1::AnalyzeResponse& out) { return impl_->Finish(out); }

}  // namespace mien

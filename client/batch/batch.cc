#include "client/batch/batch.h"

#include "core/base/error.h"
#include "core/base/parallel.h"

namespace mien {
namespace {

std::vector<Input> ListInputs(const AnalysisRequest& request, const Caller& caller) {
  FoundInputs found = FindInputs(request.inputs, request.sequence_fps, request.camera);
  for (const auto& [extension, count] : found.passed_over) {
    caller.note(fmt::format("passed over {} file(s) ending in \"{}\", which Mien does not read",
                            count, extension));
  }
  for (const Input& input : found.inputs) {
    if (!input.note.empty()) caller.note(fmt::format("{}: {}", input.name, input.note));
  }
  return std::move(found.inputs);
}

// Opens an empty stream, so that wrong options or a wrong address fail before any work.
v1::ModelInfo AskForModel(Backend& backend, const std::string& server,
                          const v1::StreamConfig& config) {
  Backoff backoff;
  const Stopwatch watch;
  while (true) {
    try {
      const std::unique_ptr<sdk::Stream> stream = backend.Open(config, {});
      stream->Finish();
      // It checks the combinations.
      const EpisodeTracker tracker(stream->info().model(), config, EpisodeTracker::Keep::kTotals);
      return stream->info().model();
    } catch (const sdk::RpcError& error) {
      if (error.code() == grpc::INVALID_ARGUMENT || error.code() == grpc::RESOURCE_EXHAUSTED)
        throw UsageError("{}", error.what());
      // A full server is worth the wait, and a mistyped address is not.
      if ((!backend.is_connected() && watch.Seconds() > 2) || !backend.ShouldRetry(error))
        throw Error("{}: {}", server, error.what());
      backend.Wait(backoff);
    } catch (const Error& error) {
      throw UsageError("{}", error.what());
    }
  }
}

double BytesOf(const Input& input) {
  double bytes = 1;
  for (const Path& file : input.files) {
    std::error_code error;
    if (const uintmax_t size = std::filesystem::file_size(file, error); !error)
      bytes += static_cast<double>(size);
  }
  return bytes;
}

void Count(const v1::FrameResult& result, InputOutcome& outcome) {
  ++(result.dropped() ? outcome.dropped : outcome.frames);
  if (!result.faces().empty()) {
    ++(std::ranges::any_of(result.faces(), &v1::Face::success) ? outcome.frames_with_face
                                                               : outcome.frames_unclear);
  }
  const uint32_t pixels = result.overlooked().face_pixels();
  if (pixels > 0 && (outcome.overlooked_pixels == 0 || pixels < outcome.overlooked_pixels))
    outcome.overlooked_pixels = pixels;
  if (result.overlooked().turn_deg() > 0)
    outcome.overlooked_turn_deg = result.overlooked().turn_deg();
}

}  // namespace

Batch::Batch(const AnalysisRequest& request, const Caller& caller)
    : inputs_(ListInputs(request, caller)),
      regions_(request.config.options().regions(), request.regions, inputs_),
      neutral_(request.neutral, regions_.names()),
      backend_(request.connection, caller),
      config_(request.config),
      layout_{.model = AskForModel(backend_, request.connection.server, config_),
              .regions = !regions_.names().empty(),
              .landmarks = config_.options().landmarks(),
              .pictures = request.sequence_fps.has_value(),
              .openface = request.openface},
      sizes_done_(inputs_.size()) {
  constexpr int kRemoteJobs = 4;
  const int cores = AvailableCores();
  jobs_ = request.jobs.value_or(backend_.is_remote() ? kRemoteJobs : cores);
  cores_ = std::min(jobs_, cores);
  // Named, so that the columns hold even if the server's model changes.
  const std::vector<int> units = layout_.Units();
  config_.mutable_options()->mutable_action_units()->Assign(units.begin(), units.end());
  if (request.openface || request.needs_landmarks) config_.mutable_options()->set_landmarks(true);
  for (const Input& input : inputs_) total_ += sizes_.emplace_back(BytesOf(input));
}

v1::StreamConfig Batch::ConfigOf(size_t index) const {
  v1::StreamConfig config = config_;
  *config.mutable_options()->mutable_regions() = regions_.For(inputs_[index]);
  if (!inputs_[index].is_live()) config.set_live(false);
  return config;
}

ResultSource Batch::SourceOf(size_t index) const {
  const Input& input = inputs_[index];
  ResultSource source{.name = input.name};
  for (const v1::Region& region : regions_.For(input)) source.regions.push_back(region.name());
  if (input.type == Input::Type::kSequence)
    source.picture = [&input](uint64_t frame) { return FileInput(input.PictureOf(frame)).name; };
  return source;
}

void Batch::ForEachInput(const std::function<void(size_t)>& job) {
  // A live source has a thread of its own, since it mostly waits and never ends.
  const auto live = static_cast<int>(std::ranges::count_if(inputs_, &Input::is_live));
  ParallelFor(inputs_.size(), live + jobs_, [&](size_t index) {
    job(index);
    Advance(index, 1);
  });
}

void Batch::Analyze(size_t index, const InputHandlers& handlers, InputOutcome& outcome) {
  if (backend_.caller().stop_requested()) throw Error("stopped");
  if (!inputs_[index].failure.empty()) throw Error("{}", inputs_[index].failure);
  constexpr int kMostModelChanges = 10;
  for (int changes = 0; changes < kMostModelChanges; ++changes) {
    try {
      return TryOnce(index, handlers, outcome = {});
    } catch (const ModelChanged&) {
      backend_.caller().note(
          fmt::format("{}: the server's model has changed; starting afresh", inputs_[index].name));
    }
  }
  throw Error("the server's model keeps changing");
}

void Batch::TryOnce(size_t index, const InputHandlers& handlers, InputOutcome& outcome) {
  const Input& input = inputs_[index];
  v1::StreamConfig config = ConfigOf(index);
  if (input.type == Input::Type::kPicture) config.clear_selection();
  handlers.begin();
  ResultSink sink{.progress = [&](double share) { Advance(index, share); }};
  outcome.resting_faces =
      neutral_.Calibrate(backend_, input, *config.mutable_options(), sink.checksum);
  // Here and not in the stream, since an input may take several streams.
  EpisodeTracker tracker(layout_.model, config, EpisodeTracker::Keep::kTotals);
  Episodes ended;
  const auto hand_on_episodes = [&] {
    for (const v1::Episode& episode : ended) handlers.episode(episode);
    ended.Clear();
  };
  sink.result = [&](const v1::FrameResult& result) {
    Count(result, outcome);
    handlers.result(result);
    if (handlers.episode) tracker.Add(result, ended);
    hand_on_episodes();
  };
  input.is_live() ? FeedLive(backend_, input, config, sink)
                  : FeedFile(backend_, input, config, sink, CoresFor(index));
  if (outcome.frames == 0) throw Error("no frame came");
  outcome.checksum = sink.checksum;
  outcome.dropped += sink.unsent;
  if (!handlers.episode) return;
  tracker.Finish(sink.end_us, ended);
  hand_on_episodes();
  handlers.totals(tracker.Totals());
}

// Its share of the work that is left. One of many gets one core, and the last gets them all.
int Batch::CoresFor(size_t index) {
  const std::scoped_lock lock(progress_mutex_);
  const double share = std::min(1.0, sizes_[index] / std::max(1.0, total_ - total_done_));
  return std::max(1, static_cast<int>(std::lround(share * cores_)));
}

void Batch::Skip(size_t index) {
  const std::scoped_lock lock(progress_mutex_);
  total_ -= std::exchange(sizes_[index], 0);
}

void Batch::Advance(size_t index, double share) {
  const std::scoped_lock lock(progress_mutex_);
  const double done = share * sizes_[index];
  if (done <= sizes_done_[index]) return;
  total_done_ += done - std::exchange(sizes_done_[index], done);
  backend_.caller().progress(std::min(1.0, total_done_ / total_));
}

}  // namespace mien

#include "client/cli/job.h"

#include "client/cli/recorder.h"
#include "common/console.h"
#include "common/signals.h"
#include "core/base/error.h"

namespace mien {
namespace {

class Job {
 public:
  Job(const Run& run, size_t index)
      : run_(run), input_(run.inputs[index]), weight_(WeightOf(input_)) {
    using enum OrderedOutput::Timing;
    // Another replica may have another model, and then the file starts afresh.
    const OrderedOutput::Timing file_timing = run.backend.is_remote() ? kWhenComplete : kInTurn;
    const OrderedOutput::Timing timing = input_.is_live() ? kLive : file_timing;
    if (run.results) parts_.results.emplace(*run.results, index, timing);
    if (run.events) parts_.events.emplace(*run.events, index, timing);
    if (run.summary) parts_.summary.emplace(*run.summary, index, timing);
  }

  JobOutcome Do() {
    try {
      if (!input_.failure.empty() || StopRequested())
        throw Error("{}", StopRequested() ? "stopped" : input_.failure);
      Analyze();
      nlohmann::json& pieces = outcome_.record.pieces;
      if (parts_.events) parts_.events->Write(pieces.value("events", ""));
      if (parts_.summary) parts_.summary->Write(pieces.value("summary", ""));
      pieces.erase("events");
      pieces.erase("summary");
    } catch (const std::exception& error) {
      outcome_.failure = error.what();
      const int64_t frames = outcome_.record.frames;
      if (!StopRequested()) {
        Say(fmt::format("{}: {}{}", input_.name, error.what(),
                        frames > 0 ? fmt::format(" ({} frames were analysed)", frames) : ""));
      }
    }
    for (auto* part : parts_.all()) {
      if (*part) (*part)->Close();
    }
    if (run_.progress) outcome_.was_done_before ? run_.progress->Skip(weight_) : Advance(1);
    return std::move(outcome_);
  }

 private:
  void Analyze() {
    std::optional<StoredResult> stored;
    if (!run_.arguments.out_dir.empty()) {
      nlohmann::json settings = run_.settings;
      settings["neutral"] = run_.neutral.Describe(input_);
      stored.emplace(run_.arguments.out_dir, input_, run_.json_lines ? ".jsonl" : ".csv",
                     std::move(settings));
      const std::optional<Record> found =
          run_.arguments.force ? std::nullopt : stored->Find(run_.layout.model.checksum());
      if (found && HasEveryPiece(*found)) {
        outcome_ = {.record = *found, .was_done_before = true};
        return;
      }
    }
    constexpr int kMostModelChanges = 10;
    for (int changes = 0; changes < kMostModelChanges; ++changes) {
      try {
        return TryOnce(stored);
      } catch (const ModelChanged&) {
        Say(fmt::format("{}: the server's model has changed; starting afresh", input_.name));
        outcome_ = {};
        for (auto* part : parts_.all()) {
          if (*part) (*part)->Restart();
        }
      }
    }
    throw Error("the server's model keeps changing");
  }

  bool HasEveryPiece(const Record& record) const {
    return (!run_.events || record.pieces.contains("events")) &&
           (!run_.summary || record.pieces.contains("summary")) &&
           (run_.arguments.report.empty() || record.pieces.contains("report")) &&
           run_.arguments.overlay.empty();
  }

  void TryOnce(const std::optional<StoredResult>& stored) {
    v1::StreamConfig config = run_.config;
    Receiver receiver{.progress = [this](double share) { Advance(share); }};
    run_.neutral.Calibrate(run_.backend, input_, config, receiver.checksum);
    std::optional<PendingFile> own_file;
    if (stored) own_file.emplace(stored->path());
    Recorder recorder(run_, input_, parts_, own_file ? &*own_file : nullptr, outcome_.record);
    receiver.result = [&](const v1::FrameResult& result) { recorder.Add(result); };
    input_.is_live() ? FeedLive(run_.backend, input_, config, receiver)
                     : FeedFile(run_.backend, input_, config, receiver);
    if (outcome_.record.frames == 0) throw Error("no frame came");
    recorder.Finish();
    outcome_.record.checksum = receiver.checksum;
    outcome_.record.dropped += receiver.unsent;
    if (stored && own_file) stored->Commit(*own_file, outcome_.record);
  }

  void Advance(double share) {
    if (run_.progress && share > share_done_)
      run_.progress->Advance(weight_ * (share - std::exchange(share_done_, share)));
  }

  const Run& run_;
  const Input& input_;
  double weight_;
  double share_done_ = 0;
  Parts parts_;
  JobOutcome outcome_;
};

}  // namespace

double WeightOf(const Input& input) {
  double bytes = 1;
  for (const Path& file : input.files) {
    std::error_code error;
    if (const uintmax_t size = std::filesystem::file_size(file, error); !error)
      bytes += static_cast<double>(size);
  }
  return bytes;
}

JobOutcome RunJob(const Run& run, size_t index) { return Job(run, index).Do(); }

}  // namespace mien

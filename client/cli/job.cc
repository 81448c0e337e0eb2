#include "client/cli/job.h"

#include <nlohmann/json.hpp>

#include "client/cli/run_outputs.h"
#include "client/cli/stored_result.h"
#include "client/outputs/overlay.h"
#include "client/outputs/timeline.h"
#include "common/console.h"
#include "common/json_text.h"
#include "common/signals.h"
#include "common/tables/episode_columns.h"
#include "core/base/error.h"

namespace mien {
namespace {

// A stored piece serves only a run that wants the same columns and combinations.
template <typename Columns>
std::string PieceName(const Columns& columns, const AnalyzeArguments& arguments) {
  std::string name = CsvHeaderOf(columns);
  for (const std::string& combination : arguments.combinations) name += combination + " ";
  return name;
}

class Job {
 public:
  Job(const Run& run, size_t index)
      : run_(run),
        index_(index),
        input_(run.batch.inputs()[index]),
        source_(run.batch.SourceOf(index)),
        overlay_path_(run.OverlayPath(input_)),
        events_piece_(PieceName(EventColumns(), run.arguments)),
        summary_piece_(PieceName(SummaryColumns(), run.arguments)) {
    using enum OrderedOutput::Timing;
    // Another replica may have another model, and then the file starts afresh.
    const OrderedOutput::Timing file_timing = run.batch.is_remote() ? kWhenComplete : kInTurn;
    const OrderedOutput::Timing timing = input_.is_live() ? kLive : file_timing;
    if (run.results) results_.emplace(*run.results, index, timing);
    if (run.events) events_.emplace(*run.events, index, timing);
    if (run.summary) summary_.emplace(*run.summary, index, timing);
  }

  JobOutcome Do() {
    try {
      if (StopRequested()) throw Error("stopped");
      if (!input_.failure.empty()) throw Error("{}", input_.failure);
      if (IsDoneAlready()) {
        run_.batch.Skip(index_);
      } else {
        Analyze();
      }
      if (events_) events_->Write(outcome_.pieces[events_piece_]);
      if (summary_) summary_->Write(outcome_.pieces[summary_piece_]);
    } catch (const std::exception& error) {
      outcome_.failure = error.what();
      const int64_t frames = outcome_.frames;
      if (!StopRequested()) {
        Say(fmt::format("{}: {}{}", input_.name, error.what(),
                        frames > 0 ? fmt::format(" ({} frames were analysed)", frames) : ""));
      }
    }
    std::erase_if(outcome_.pieces, [](const auto& piece) { return piece.first != kTimelinePiece; });
    for (auto* part : {&results_, &events_, &summary_}) {
      if (*part) (*part)->Close();
    }
    return std::move(outcome_);
  }

 private:
  // Otherwise it leaves the input's own file open, if it has one.
  bool IsDoneAlready() {
    const Path path = run_.OwnResultsPath(input_);
    if (path.empty()) return false;
    nlohmann::json settings = SettingsJson(run_, index_);
    settings["neutral"] =
        run_.batch.neutral().Describe(input_, run_.batch.ConfigOf(index_).options());
    stored_.emplace(run_.arguments.out_dir, path, input_, std::move(settings));
    if (FindStored(*stored_)) return true;
    own_file_.emplace(path, run_.earlier());
    // A file's own rows are simply made again.
    if (input_.is_live()) SayWhatWasKept(*own_file_);
    // Another run may have finished it just before the lock was taken.
    return FindStored(*stored_);
  }

  bool FindStored(const StoredResult& stored) {
    if (run_.arguments.force) return false;
    std::optional<JobOutcome> found = stored.Find(run_.batch.layout().model.checksum());
    if (!found || (events_ && !found->pieces.contains(events_piece_)) ||
        (summary_ && !found->pieces.contains(summary_piece_)) ||
        (run_.report && !found->pieces.contains(kTimelinePiece)) ||
        (!overlay_path_.empty() && !std::filesystem::exists(overlay_path_))) {
      return false;
    }
    outcome_ = *std::move(found);
    outcome_.was_done_before = true;
    return true;
  }

  void Analyze() {
    InputHandlers handlers{.begin = [this] { Begin(); },
                           .result = [this](const v1::FrameResult& result) { Add(result); }};
    if (events_ || summary_) {
      handlers.episode = [this](const v1::Episode& episode) { AddEpisode(episode); };
      handlers.totals = [this](std::vector<UnitTotals> totals) {
        for (const SummaryRow& row : SummaryRows(source_.name, std::move(totals)))
          AppendCsvRow(SummaryColumns(), row, outcome_.pieces[summary_piece_]);
      };
    }
    run_.batch.Analyze(index_, handlers, outcome_);
    if (timeline_) outcome_.pieces[kTimelinePiece] = JsonText(timeline_->ToJson(input_.name));
    if (overlay_) overlay_->Finish();
    if (stored_ && own_file_) stored_->Commit(*own_file_, outcome_);
  }

  void Begin() {
    for (auto* part : {&results_, &events_, &summary_}) {
      if (*part) (*part)->Restart();
    }
    outcome_.pieces.clear();
    if (events_) outcome_.pieces[events_piece_] = "";
    if (own_file_) own_file_->Restart();
    has_header_ = false;
    const Layout& layout = run_.batch.layout();
    // The page's size, shared out among the inputs.
    constexpr size_t kReportBytes = 16'000'000;
    if (run_.report) timeline_.emplace(layout, kReportBytes / run_.batch.inputs().size());
    overlay_.reset();
    // A second run over an --out-dir does not draw again what the first has.
    if (!overlay_path_.empty() &&
        (run_.arguments.force || !stored_ || !std::filesystem::exists(overlay_path_) ||
         !std::filesystem::exists(run_.OwnResultsPath(input_)))) {
      overlay_.emplace(layout, input_, static_cast<int>(source_.regions.size()), overlay_path_,
                       run_.earlier());
    }
  }

  void Add(const v1::FrameResult& result) {
    text_.clear();
    if (own_file_ && !std::exchange(has_header_, true)) text_ = run_.text.header();
    if (results_ || own_file_) run_.text.Append(source_, result, text_);
    if (results_) results_->Write(text_);
    if (own_file_) own_file_->Write(text_);
    if (own_file_ && input_.is_live()) own_file_->Flush();
    if (timeline_) timeline_->Add(result);
    if (overlay_) overlay_->Add(result);
    if (run_.bars) run_.bars->Show(input_.name, result);
  }

  void AddEpisode(const v1::Episode& episode) {
    if (!events_) return;
    text_.clear();
    AppendCsvRow(EventColumns(), EventRow(source_.name, episode), text_);
    // Under --out-dir they go through the stored result, which a second run can use again.
    if (own_file_ && !input_.is_live()) {
      outcome_.pieces[events_piece_] += text_;
    } else {
      events_->Write(text_);
    }
  }

  const Run& run_;
  size_t index_;
  const Input& input_;
  ResultSource source_;
  Path overlay_path_;
  std::string events_piece_;
  std::string summary_piece_;
  // The input's part of each shared output.
  std::optional<OrderedOutput::Part> results_;
  std::optional<OrderedOutput::Part> events_;
  std::optional<OrderedOutput::Part> summary_;
  // Under --out-dir.
  std::optional<StoredResult> stored_;
  std::optional<PendingFile> own_file_;
  bool has_header_ = false;
  std::optional<Timeline> timeline_;
  std::optional<Overlay> overlay_;
  std::string text_;
  JobOutcome outcome_;
};

}  // namespace

JobOutcome RunJob(const Run& run, size_t index) { return Job(run, index).Do(); }

}  // namespace mien

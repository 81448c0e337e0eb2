#include <unistd.h>

#include <set>

#include "client/cli/job.h"
#include "client/outputs/episodes.h"
#include "client/outputs/result_rows.h"
#include "client/outputs/timeline.h"
#include "common/json_text.h"
#include "common/program.h"
#include "common/signals.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/sha256.h"

namespace mien {
namespace {

namespace fs = std::filesystem;

void CheckOutputs(const AnalyzeArguments& arguments, const std::vector<Input>& inputs) {
  if (!arguments.overlay.empty()) {
    const std::string extension = LowerCaseExtension(arguments.overlay);
    if (extension != ".mp4" && extension != ".png")
      throw UsageError("--overlay must end in .mp4 or .png");
    if (inputs.size() != 1 || inputs.front().is_live())
      throw UsageError("--overlay takes one file or sequence");
  }
  std::vector<Path> read = {arguments.neutral, arguments.connection.model};
  std::set<Path> written;
  for (const Input& input : inputs) {
    read.insert(read.end(), input.files.begin(), input.files.end());
    if (!arguments.out_dir.empty() && input.failure.empty() &&
        !written.insert(input.mirror).second) {
      throw UsageError("two inputs would share {} under --out-dir", input.mirror.string());
    }
  }
  for (const Path& path : {arguments.output, arguments.events, arguments.summary, arguments.report,
                           arguments.overlay}) {
    if (path.empty() || fs::is_other(path)) continue;
    if (fs::is_directory(path))
      throw UsageError("{} is a folder; --out-dir writes a file for each input", path.string());
    RefuseToReplace(path, read);
    if (!written.insert(fs::weakly_canonical(fs::absolute(path))).second)
      throw UsageError("{} is named for two outputs", path.string());
    // A second run over an --out-dir may make the same file again; Commit sees to that.
    if (fs::exists(path) && !arguments.force &&
        (arguments.out_dir.empty() || path == arguments.overlay)) {
      throw UsageError("{} exists; --force replaces it", path.string());
    }
  }
}

// Opens an empty stream, so that wrong options or a wrong address fail before any work.
Layout AskForLayout(Backend& backend, const AnalyzeArguments& arguments,
                    const v1::StreamConfig& config) {
  Layout layout{.landmarks = arguments.landmarks};
  for (const v1::Region& region : config.options().regions())
    layout.regions.push_back(region.name());
  Backoff backoff;
  for (const Stopwatch watch; layout.model.checksum().empty();) {
    try {
      const std::unique_ptr<sdk::Stream> stream = backend.Open(config, {});
      layout.model = stream->info().model();
      stream->Finish();
    } catch (const sdk::RpcError& error) {
      if (error.code() == grpc::INVALID_ARGUMENT || error.code() == grpc::RESOURCE_EXHAUSTED)
        throw UsageError("{}", error.what());
      // A full server is worth the wait, and a mistyped address is not.
      if ((!backend.is_connected() && watch.Seconds() > 2) || !backend.ShouldRetry(error))
        throw Error("{}: {}", arguments.connection.server, error.what());
      backoff.Wait();
    } catch (const Error& error) {
      throw UsageError("{}", error.what());
    }
  }
  return layout;
}

void OpenOutputs(Run& run) {
  const AnalyzeArguments& arguments = run.arguments;
  const bool to_terminal = arguments.output.empty() && isatty(STDOUT_FILENO) != 0;
  const bool bars_take_the_terminal = arguments.bars && to_terminal;
  if (arguments.out_dir.empty() && !bars_take_the_terminal) {
    run.results = std::make_unique<OrderedOutput>(arguments.output,
                                                  run.json_lines ? "" : CsvHeader(run.layout));
  }
  if (!arguments.events.empty())
    run.events = std::make_unique<OrderedOutput>(arguments.events, Episodes::EventsHeader());
  if (!arguments.summary.empty())
    run.summary = std::make_unique<OrderedOutput>(arguments.summary, Episodes::SummaryHeader());
  const bool rows_take_the_terminal = run.results && to_terminal;
  if (arguments.bars) {
    run.bars = std::make_unique<Bars>(run.layout);
  } else if (!rows_take_the_terminal && std::ranges::none_of(run.inputs, &Input::is_live)) {
    double total = 0;
    for (const Input& input : run.inputs) total += WeightOf(input);
    run.progress = std::make_unique<Progress>("analysing", total);
  }
}

// False if another file has its name.
bool Commit(PendingFile& file, const Path& path, bool force) {
  file.Flush();
  if (!force && fs::is_regular_file(path) &&
      Sha256OfFile(path) != Sha256OfFile(file.partial_path())) {
    Say(fmt::format("{} exists and differs, so the new one stays at {}", path.string(),
                    file.partial_path().string()));
    return false;
  }
  file.Commit();
  return true;
}

void WriteRunRecord(const Run& run, const std::vector<JobOutcome>& outcomes) {
  const AnalyzeArguments& arguments = run.arguments;
  nlohmann::json record = {
      {"model", {{"name", run.layout.model.name()}, {"checksum", run.layout.model.checksum()}}},
      {"settings", run.settings},
      {"neutral", arguments.neutral}};
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const Record& input = outcomes[i].record;
    record["inputs"].push_back({{"source", run.inputs[i].name},
                                {"model_checksum", input.checksum},
                                {"frames", input.frames},
                                {"dropped", input.dropped},
                                {"failure", outcomes[i].failure}});
  }
  Path path = arguments.out_dir.empty() ? Path() : arguments.out_dir / "run.json";
  for (const Path& output : {arguments.output, arguments.summary, arguments.events}) {
    if (path.empty() && fs::is_regular_file(output) && !output.string().starts_with("/dev/"))
      path = output.string() + ".run.json";
  }
  if (!path.empty()) WriteFile(path, JsonText(record, 2) + "\n");
}

bool CommitOutputs(const Run& run, std::vector<JobOutcome>& outcomes,
                   std::optional<PendingFile>& report) {
  const AnalyzeArguments& arguments = run.arguments;
  bool all = true;
  for (const auto& [output, path] : {std::pair(run.results.get(), arguments.output),
                                     std::pair(run.events.get(), arguments.events),
                                     std::pair(run.summary.get(), arguments.summary)}) {
    if (output != nullptr) output->Finish();
    if (output != nullptr && output->file() != nullptr)
      all = Commit(*output->file(), path, arguments.force) && all;
  }
  if (report) {
    nlohmann::json timelines = nlohmann::json::array();
    for (JobOutcome& outcome : outcomes) {
      if (outcome.failure.empty()) timelines.push_back(std::move(outcome.record.pieces["report"]));
    }
    report->Write(TimelinePage(run.layout, timelines));
    all = Commit(*report, arguments.report, arguments.force) && all;
  }
  WriteRunRecord(run, outcomes);
  return all;
}

void SayClosingSummary(const Run& run, const std::vector<JobOutcome>& outcomes, size_t done,
                       double seconds) {
  Record total;
  for (const JobOutcome& outcome : outcomes) {
    total.frames += outcome.record.frames;
    total.frames_with_face += outcome.record.frames_with_face;
    total.dropped += outcome.record.dropped;
  }
  const auto some = [](int64_t count, const char* what) {
    return count > 0 ? fmt::format(", {} {}", count, what) : "";
  };
  Say(fmt::format(
      "{} of {} inputs done{}{}; {} frames, {:.1f}% with a face{}; {:.1f} s; model {} {:.12}", done,
      outcomes.size(),
      some(std::ranges::count_if(outcomes, &JobOutcome::was_done_before), "of them before"),
      some(static_cast<int64_t>(outcomes.size() - done),
           StopRequested() ? "stopped or failed" : "failed"),
      total.frames,
      100.0 * static_cast<double>(total.frames_with_face) /
          static_cast<double>(std::max<int64_t>(1, total.frames)),
      some(total.dropped, "dropped"), seconds, run.layout.model.name(),
      run.layout.model.checksum()));
}

}  // namespace

void RunAnalyze(const AnalyzeArguments& arguments) {
  const Stopwatch watch;
  const v1::StreamConfig config = MakeStreamConfig(arguments);
  const NeutralPlan neutral(arguments.neutral, config.options());
  const auto [inputs, passed_over] = FindInputs(arguments.inputs, arguments.sequence_fps);
  CheckOutputs(arguments, inputs);
  Backend backend(arguments.connection);
  Run run{arguments,
          inputs,
          backend,
          neutral,
          config,
          ConfigJson(config),
          AskForLayout(backend, arguments, config)};
  run.settings["version"] = Version();
  run.settings["sequence_fps"] = arguments.sequence_fps.value_or(0);
  run.json_lines = arguments.format.empty() ? LowerCaseExtension(arguments.output) == ".jsonl"
                                            : arguments.format == "jsonl";
  // Named, so that the columns hold even if the server's model changes.
  const std::vector<int> units = run.layout.Units();
  run.config.mutable_options()->mutable_action_units()->Assign(units.begin(), units.end());
  if (!arguments.overlay.empty()) run.config.mutable_options()->set_landmarks(true);
  for (const auto& [extension, count] : passed_over) {
    Say(fmt::format("passed over {} file(s) ending in \"{}\", which Mien does not read", count,
                    extension));
  }

  OpenOutputs(run);
  std::optional<PendingFile> report;
  if (!arguments.report.empty()) report.emplace(arguments.report);
  CatchStopSignals();
  constexpr int kRemoteJobs = 4;
  const auto live = static_cast<int>(std::ranges::count_if(inputs, &Input::is_live));
  std::vector<JobOutcome> outcomes(inputs.size());
  ParallelFor(inputs.size(),
              live + arguments.jobs.value_or(backend.is_remote() ? kRemoteJobs : AvailableCores()),
              [&](size_t i) { outcomes[i] = RunJob(run, i); });
  run.progress.reset();
  if (run.bars) run.bars->Finish();

  const size_t done = std::ranges::count(outcomes, "", &JobOutcome::failure);
  // A signal is how a live run ends; any other run that it cuts short keeps its ".partial" names.
  const bool cut_short =
      done == 0 || (StopRequested() && done < inputs.size() && std::cmp_less(live, inputs.size()));
  const bool committed = !cut_short && CommitOutputs(run, outcomes, report);
  SayClosingSummary(run, outcomes, done, watch.Seconds());
  if (!committed || done < inputs.size()) throw SomeInputFailed();
}

}  // namespace mien

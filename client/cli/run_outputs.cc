#include "client/cli/run_outputs.h"

#include <unistd.h>

#include <set>

#include "client/cli/stored_result.h"
#include "client/outputs/timeline.h"
#include "common/console.h"
#include "common/json_text.h"
#include "common/tables/episode_columns.h"
#include "core/base/error.h"

namespace mien {
namespace {

namespace fs = std::filesystem;

// Empty if no output is a file.
Path RunRecordPath(const AnalyzeArguments& arguments) {
  if (!arguments.out_dir.empty()) return arguments.out_dir / "run.json";
  for (const Path& output : {arguments.output, arguments.summary, arguments.events}) {
    if (!output.empty() && !fs::is_other(output) && !output.string().starts_with("/dev/"))
      return output.string() + ".run.json";
  }
  return {};
}

void WriteRunRecord(const Run& run, const std::vector<JobOutcome>& outcomes) {
  const Path path = RunRecordPath(run.arguments);
  if (path.empty()) return;
  const v1::ModelInfo& model = run.batch.layout().model;
  const AnalysisRequest& request = run.arguments.request;
  nlohmann::json record = {{"model", {{"name", model.name()}, {"checksum", model.checksum()}}},
                           {"settings", SettingsJson(run, 0)},
                           {"combinations", run.arguments.combinations},
                           {"neutral", request.neutral}};
  if (!request.regions.empty()) record["settings"]["options"]["regions"] = request.regions.string();
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const JobOutcome& outcome = outcomes[i];
    nlohmann::json input = {{"source", run.batch.inputs()[i].name},
                            {"model_checksum", outcome.checksum},
                            {"frames", outcome.frames},
                            {"dropped", outcome.dropped},
                            {"failure", outcome.failure}};
    if (!request.neutral.empty()) input["resting_faces"] = RestingFacesJson(outcome.resting_faces);
    if (!request.regions.empty()) input["regions"] = SettingsJson(run, i)["options"]["regions"];
    record["inputs"].push_back(std::move(input));
  }
  WriteFile(path, JsonText(record, 2) + "\n");
}

// False if another file has its name.
bool Commit(PendingFile& file) {
  try {
    file.Commit();
  } catch (const Error& error) {
    Say(error.what());
    return false;
  }
  return true;
}

void CheckOverlays(const AnalyzeArguments& arguments, const std::vector<Input>& inputs) {
  if (!arguments.overlay.empty()) {
    const std::string extension = LowerCaseExtension(arguments.overlay);
    if (extension != ".mp4" && extension != ".png")
      throw UsageError("--overlay must end in .mp4 or .png");
    if (inputs.size() != 1)
      throw UsageError("--overlay takes one file or sequence; --overlay-dir takes many");
  }
  if (arguments.has_overlays() && std::ranges::any_of(inputs, &Input::is_live))
    throw UsageError("a live source cannot have an overlay");
}

std::vector<Path> FilesRead(const Run& run) {
  const AnalysisRequest& request = run.arguments.request;
  const ConnectionOptions& connection = request.connection;
  std::vector<Path> read = run.batch.neutral().Pictures();
  read.insert(read.end(), {request.neutral, request.regions, connection.model, connection.tls_ca,
                           connection.tls_cert, connection.tls_key, connection.token_file});
  for (const Input& input : run.batch.inputs())
    read.insert(read.end(), input.files.begin(), input.files.end());
  return read;
}

}  // namespace

Run::Run(const AnalyzeArguments& run_arguments, Batch& run_batch)
    : arguments(run_arguments),
      batch(run_batch),
      json_lines(arguments.format.empty() ? LowerCaseExtension(arguments.output) == ".jsonl"
                                          : arguments.format == "jsonl"),
      text(batch.layout(), json_lines ? ResultText::Format::kJsonLines : ResultText::Format::kCsv) {
}

Path Run::OwnResultsPath(const Input& input) const {
  if (arguments.out_dir.empty()) return {};
  return arguments.out_dir / (input.mirror.string() + (json_lines ? ".jsonl" : ".csv"));
}

Path Run::OverlayPath(const Input& input) const {
  if (arguments.overlay_dir.empty()) return arguments.overlay;
  return arguments.overlay_dir /
         (input.mirror.string() + (input.type == Input::Type::kPicture ? ".png" : ".mp4"));
}

void CheckOutputs(const Run& run) {
  const AnalyzeArguments& arguments = run.arguments;
  CheckOverlays(arguments, run.batch.inputs());
  const InputFiles read(FilesRead(run));
  std::set<Path> written;
  const auto check = [&](const Path& path, bool may_exist) {
    if (path.empty() || fs::is_other(path)) return;
    if (fs::is_directory(path))
      throw UsageError("{} is a folder; --out-dir writes a file for each input", path.string());
    read.CheckOutput(path, may_exist);
    if (!written.insert(fs::weakly_canonical(fs::absolute(path))).second)
      throw UsageError("two outputs would share {}", path.string());
  };
  // A second run over an --out-dir may make the same file again; PendingFile sees to that.
  const bool may_exist = arguments.force || !arguments.out_dir.empty();
  for (const Path& path : {arguments.output, arguments.events, arguments.summary, arguments.report})
    check(path, may_exist);
  check(RunRecordPath(arguments), true);
  for (const Input& input : run.batch.inputs()) {
    if (!input.failure.empty()) continue;
    check(run.OwnResultsPath(input), true);
    check(run.OverlayPath(input), arguments.overlay.empty() ? may_exist : arguments.force);
  }
}

void OpenOutputs(Run& run) {
  const AnalyzeArguments& arguments = run.arguments;
  const auto open = [&](const Path& path, const std::string& header) {
    return std::make_unique<OrderedOutput>(path, header, run.earlier());
  };
  const bool bars_take_the_terminal =
      arguments.bars && arguments.output.empty() && isatty(STDOUT_FILENO) != 0;
  if (arguments.out_dir.empty() && !bars_take_the_terminal)
    run.results = open(arguments.output, run.text.header());
  if (!arguments.events.empty()) run.events = open(arguments.events, CsvHeaderOf(EventColumns()));
  if (!arguments.summary.empty())
    run.summary = open(arguments.summary, CsvHeaderOf(SummaryColumns()));
  if (!arguments.report.empty())
    run.report = std::make_unique<PendingFile>(arguments.report, run.earlier());
  for (OrderedOutput* output : {run.results.get(), run.events.get(), run.summary.get()}) {
    if (output != nullptr && output->file() != nullptr) SayWhatWasKept(*output->file());
  }
  if (arguments.bars) run.bars = std::make_unique<Bars>(run.batch.layout());
}

bool CommitOutputs(const Run& run, const std::vector<JobOutcome>& outcomes) {
  bool all = true;
  for (OrderedOutput* output : {run.results.get(), run.events.get(), run.summary.get()}) {
    if (output != nullptr) output->Finish();
    if (output != nullptr && output->file() != nullptr) all = Commit(*output->file()) && all;
  }
  if (run.report) {
    nlohmann::json timelines = nlohmann::json::array();
    for (const JobOutcome& outcome : outcomes) {
      if (outcome.failure.empty())
        timelines.push_back(nlohmann::json::parse(outcome.pieces.at(kTimelinePiece)));
    }
    run.report->Write(TimelinePage(run.batch.layout(), std::move(timelines), run.arguments.report));
    all = Commit(*run.report) && all;
  }
  WriteRunRecord(run, outcomes);
  return all;
}

void SayWhatWasKept(const PendingFile& file) {
  for (const Path& path : file.KeptLeftovers())
    Say(fmt::format("what an earlier run left unfinished is in {}", path.string()));
}

}  // namespace mien

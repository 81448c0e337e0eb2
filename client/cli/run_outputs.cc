#include "client/cli/run_outputs.h"

#include <unistd.h>

#include <set>

#include "client/outputs/episodes.h"
#include "client/outputs/result_rows.h"
#include "client/outputs/timeline.h"
#include "common/console.h"
#include "common/json_text.h"
#include "core/base/error.h"
#include "core/base/sha256.h"

namespace mien {
namespace {

namespace fs = std::filesystem;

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

}  // namespace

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
  if (!arguments.report.empty()) run.report = std::make_unique<PendingFile>(arguments.report);
  const bool rows_take_the_terminal = run.results && to_terminal;
  if (arguments.bars) {
    run.bars = std::make_unique<Bars>(run.layout);
  } else if (!rows_take_the_terminal && std::ranges::none_of(run.inputs, &Input::is_live)) {
    double total = 0;
    for (const Input& input : run.inputs) total += WeightOf(input);
    run.progress = std::make_unique<Progress>("analysing", total);
  }
}

bool CommitOutputs(const Run& run, std::vector<JobOutcome>& outcomes) {
  const AnalyzeArguments& arguments = run.arguments;
  bool all = true;
  for (const auto& [output, path] : {std::pair(run.results.get(), arguments.output),
                                     std::pair(run.events.get(), arguments.events),
                                     std::pair(run.summary.get(), arguments.summary)}) {
    if (output != nullptr) output->Finish();
    if (output != nullptr && output->file() != nullptr)
      all = Commit(*output->file(), path, arguments.force) && all;
  }
  if (run.report) {
    nlohmann::json timelines = nlohmann::json::array();
    for (JobOutcome& outcome : outcomes) {
      if (outcome.failure.empty()) timelines.push_back(std::move(outcome.record.pieces["report"]));
    }
    run.report->Write(TimelinePage(run.layout, timelines));
    all = Commit(*run.report, arguments.report, arguments.force) && all;
  }
  WriteRunRecord(run, outcomes);
  return all;
}

}  // namespace mien

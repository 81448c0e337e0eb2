#include <unistd.h>

#include "client/cli/closing_line.h"
#include "client/cli/run_outputs.h"
#include "common/console.h"
#include "common/program.h"
#include "common/progress.h"
#include "common/signals.h"

namespace mien {

void RunAnalyze(const AnalyzeArguments& arguments) {
  const Stopwatch watch;
  std::optional<Progress> progress;
  Batch batch(MakeRequest(arguments),
              {.stop_requested = StopRequested, .note = Say, .progress = [&](double share) {
                 if (progress) progress->Reach(share);
               }});
  const std::vector<Input>& inputs = batch.inputs();
  Run run(arguments, batch);
  CheckOutputs(run);
  OpenOutputs(run);
  CatchStopSignals();
  const size_t live = std::ranges::count_if(inputs, &Input::is_live);
  const bool rows_take_the_terminal =
      run.results && arguments.output.empty() && isatty(STDOUT_FILENO) != 0;
  if (!run.bars && !rows_take_the_terminal && live == 0) progress.emplace("analysing", 1);

  std::vector<JobOutcome> outcomes(inputs.size());
  batch.ForEachInput([&](size_t i) { outcomes[i] = RunJob(run, i); });
  progress.reset();
  if (run.bars) run.bars->Finish();

  const size_t done = std::ranges::count(outcomes, "", &JobOutcome::failure);
  // A signal is how a live run ends; any other run that it cuts short keeps its ".partial" names.
  const bool cut_short =
      done == 0 || (StopRequested() && done < inputs.size() && live < inputs.size());
  const bool committed = !cut_short && CommitOutputs(run, outcomes);
  Say(ClosingLine(run, outcomes, watch.Seconds()));
  if (!committed || done < inputs.size()) throw SomeInputFailed();
}

}  // namespace mien

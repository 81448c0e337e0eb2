#include "client/cli/run_outputs.h"
#include "common/console.h"
#include "common/program.h"
#include "common/signals.h"
#include "core/base/error.h"
#include "core/base/parallel.h"

namespace mien {
namespace {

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
      backend.Wait(backoff);
    } catch (const Error& error) {
      throw UsageError("{}", error.what());
    }
  }
  return layout;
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
  Backend backend(arguments.connection, {.stop_requested = StopRequested, .note = Say});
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
  const bool committed = !cut_short && CommitOutputs(run, outcomes);
  SayClosingSummary(run, outcomes, done, watch.Seconds());
  if (!committed || done < inputs.size()) throw SomeInputFailed();
}

}  // namespace mien

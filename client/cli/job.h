#pragma once

#include "client/cli/commands.h"
#include "client/cli/record.h"
#include "client/inputs/neutral.h"
#include "client/outputs/bars.h"
#include "client/outputs/ordered_output.h"
#include "common/progress.h"

namespace mien {

// What the inputs of one `mien analyze` share. Outputs that were not asked for are null.
struct Run {
  const AnalyzeArguments& arguments;
  const std::vector<Input>& inputs;
  Backend& backend;
  const NeutralPlan& neutral;
  v1::StreamConfig config;
  nlohmann::json settings;
  Layout layout;
  bool json_lines = false;
  std::unique_ptr<OrderedOutput> results;
  std::unique_ptr<OrderedOutput> events;
  std::unique_ptr<OrderedOutput> summary;
  std::unique_ptr<Bars> bars;
  std::unique_ptr<Progress> progress;
};

struct JobOutcome {
  Record record;
  // Empty if the input was done.
  std::string failure;
  bool was_done_before = false;
};

// How much of the progress bar an input takes.
double WeightOf(const Input& input);

// Analyses run.inputs[index] into every output. Only a failure of a shared output is thrown.
JobOutcome RunJob(const Run& run, size_t index);

}  // namespace mien

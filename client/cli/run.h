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
  std::unique_ptr<PendingFile> report;
  std::unique_ptr<Bars> bars;
  std::unique_ptr<Progress> progress;
};

}  // namespace mien

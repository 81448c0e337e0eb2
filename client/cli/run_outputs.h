#pragma once

#include "client/cli/job.h"

// The outputs that a run's inputs share, from first to last.
namespace mien {

// Throws UsageError if one would replace an input, another output or, without --force, any file.
void CheckOutputs(const AnalyzeArguments& arguments, const std::vector<Input>& inputs);

void OpenOutputs(Run& run);

// Gives them their names, and writes the record of the run. False if one had to stay ".partial".
bool CommitOutputs(const Run& run, std::vector<JobOutcome>& outcomes);

}  // namespace mien

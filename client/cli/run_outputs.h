#pragma once

#include "client/cli/job.h"

// The outputs that a run's inputs share, from first to last.
namespace mien {

// Throws UsageError if one would replace an input, another output or, without --force, any file.
void CheckOutputs(const Run& run);

void OpenOutputs(Run& run);

// Gives them their names, and writes the record of the run. False if one had to stay ".partial".
bool CommitOutputs(const Run& run, const std::vector<JobOutcome>& outcomes);

// Tells the user where the rows of a killed run are now.
void SayWhatWasKept(const PendingFile& file);

}  // namespace mien

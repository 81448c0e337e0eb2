#pragma once

#include "client/cli/job.h"

namespace mien {

// What the run came to, and what to try where faces were missed.
std::string ClosingLine(const Run& run, const std::vector<JobOutcome>& outcomes, double seconds);

}  // namespace mien

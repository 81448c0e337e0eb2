#pragma once

#include "client/cli/run.h"

namespace mien {

struct JobOutcome : InputOutcome {
  // Its share of --events, --summary and --report that is not written yet, by names of the job's.
  std::map<std::string, std::string> pieces;
  // Empty if the input was done.
  std::string failure;
  bool was_done_before = false;
};

// The piece that holds Timeline::ToJson as text.
inline constexpr const char* kTimelinePiece = "timeline";

// Analyses one of the batch's inputs into every output. Only a failure of a shared output is
// thrown.
JobOutcome RunJob(const Run& run, size_t index);

}  // namespace mien

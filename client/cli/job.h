#pragma once

#include "client/cli/run.h"

namespace mien {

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

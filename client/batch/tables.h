#pragma once

#include "client/batch/batch.h"
#include "common/tables/typed_table.h"

namespace mien {

// All that `mien analyze` writes as CSV, in memory, and in the order of the inputs.
struct Tables {
  struct Source {
    std::string name;
    InputOutcome outcome;
    // Empty if it was done. Otherwise its results and events are those so far, with no summary.
    std::string failure;
  };

  Layout layout;
  std::vector<Source> sources;
  TypedTable results;
  TypedTable events;
  TypedTable summary;
};

// Throws only at a mistake in the request, or if the model cannot be had.
Tables AnalyzeToTables(const AnalysisRequest& request, const Caller& caller = {});

}  // namespace mien

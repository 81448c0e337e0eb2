#pragma once

#include "client/cli/commands.h"
#include "client/outputs/bars.h"
#include "client/outputs/ordered_output.h"
#include "common/tables/result_rows.h"

namespace mien {

// What the inputs of one `mien analyze` share. Outputs that were not asked for are null.
struct Run {
  Run(const AnalyzeArguments& run_arguments, Batch& run_batch);

  PendingFile::Earlier earlier() const {
    return arguments.force ? PendingFile::Earlier::kReplace : PendingFile::Earlier::kKeep;
  }
  // Each is empty if the input has no such file.
  Path OwnResultsPath(const Input& input) const;
  Path OverlayPath(const Input& input) const;

  const AnalyzeArguments& arguments;
  Batch& batch;
  bool json_lines;
  ResultText text;
  std::unique_ptr<OrderedOutput> results;
  std::unique_ptr<OrderedOutput> events;
  std::unique_ptr<OrderedOutput> summary;
  std::unique_ptr<PendingFile> report;
  std::unique_ptr<Bars> bars;
};

}  // namespace mien

#pragma once

#include "trainer/evaluate/predictions.h"

namespace mien {

// A CSV of accuracy by AU, with a row for their mean: for all rows, then for each value of each of
// the manifest's group columns. docs/training.md describes the columns.
std::string MakeScoreTable(const Manifest& manifest, const Predictions& predictions,
                           const std::vector<std::string>& group_columns);

}  // namespace mien

#pragma once

#include "trainer/data/dataset.h"

namespace mien {

// Indices of a data set's samples. No subject is on both sides, and copies are never tested.
struct Split {
  std::vector<int> train;
  std::vector<int> test;
};

// Each of the samples' subjects is tested once. With fewer subjects than folds, each is its own.
std::vector<Split> SubjectFolds(const Dataset& dataset, std::span<const int> samples, size_t folds,
                                uint64_t seed);

Split HoldOutSubjects(const Dataset& dataset, double test_share, uint64_t seed);

// A fold for each value of the rows' first group column, or one split if those are "train" and
// "test".
std::vector<Split> ColumnFolds(const Dataset& dataset);

}  // namespace mien

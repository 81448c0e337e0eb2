#pragma once

#include "core/model/scorer.h"
#include "trainer/fit/folds.h"
#include "trainer/fit/plan.h"

namespace mien {

// A candidate fitted on one split's training side and applied to its test side.
struct Trial {
  Classifier ClassifierFor(Index c) const {
    return {projection, classifiers.weights.row(c), classifiers.offset[c]};
  }

  // Why it could not be fitted; then nothing else is set.
  std::string failure;
  Projection::Pointer projection;
  // A row for each value of C.
  LinearMap classifiers;
  // A row for each test sample, a column for each value of C.
  Matrix scores;
  // CPU time. The reduction's includes the PCA before it.
  double reduction_seconds = 0;
  double classifier_seconds = 0;
  // Whether some step saw only a sample of the training rows.
  bool sampled = false;
};

// Fits one group of GroupCandidates on the calling thread, sharing all that does not depend on
// labels. Memory is bounded by sampling, whatever the size of the data.
void RunTrials(const Dataset& dataset, const std::vector<Candidate>& group, const Split& split,
               uint64_t seed, const std::function<void(size_t, Trial)>& handle);

// How many calls of RunTrials may run at once: on large data each takes over a gigabyte.
int TrialThreads(const Dataset& dataset, int threads);

}  // namespace mien

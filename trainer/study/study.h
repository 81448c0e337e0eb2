#pragma once

#include "core/model/action_unit.h"
#include "trainer/learn/metrics.h"
#include "trainer/study/approaches.h"
#include "trainer/study/checkpoints.h"

namespace mien {

// An approach on one split, with the settings that its training subjects chose.
struct SplitResult {
  std::string failure;
  int candidate = 0;
  double c = 0;
  // Cross-validated inside the training subjects.
  double inner_auc = NAN;
  ActionUnit unit;
  // For each of the split's test samples.
  std::vector<float> log_odds;
  double reduction_seconds = 0;
  double classifier_seconds = 0;
  bool sampled = false;
  ModelFacts facts;
};

// An approach's test results, pooled over the splits.
struct PooledResult {
  // Over the splits that could be fitted.
  double MeanOf(const std::function<double(const SplitResult&)>& figure) const;
  // The one with the best inner AUC.
  const SplitResult& Best() const;

  Approach approach;
  std::vector<SplitResult> splits;
  Outcomes outcomes;
  // The observed value, then one for each resampling of the subjects.
  std::vector<double> aucs;
  std::vector<double> f1s;
};

struct Study {
  StudyPlan plan;
  std::vector<Split> splits;
  // In the order of plan.approaches.
  std::vector<PooledResult> results;
  // For each AU, whichever approach its training subjects ranked first on each split...
  std::vector<PooledResult> winners;
  // ...and the one that they ranked first over all AUs.
  std::vector<PooledResult> overall_winners;
};

// Checkpoints go into `cache`.
Study RunStudy(const Dataset& dataset, StudyPlan plan, std::vector<Split> splits, const Path& cache,
               int threads);

// The 90% interval of PooledResult::aucs or f1s, or of differences between them.
Interval ResampledInterval(const std::vector<double>& values);

}  // namespace mien

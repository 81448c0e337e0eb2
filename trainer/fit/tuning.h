#pragma once

#include "trainer/fit/trials.h"
#include "trainer/learn/calibration.h"
#include "trainer/learn/metrics.h"

namespace mien {

// What cross-validation decides for one candidate.
struct Tuning {
  // An index into the method's values of C.
  Index c = 0;
  Calibration calibration;
  // With its thresholds and intensity curve.
  ActionUnit unit;
  // The samples that were scored, each by a model that never saw its subject.
  std::vector<int> samples;
  std::vector<float> log_odds;
  Outcomes outcomes;
};

// Takes the C with the best pooled AUC. Throws if the trials leave nothing to judge by.
Tuning Tune(const Dataset& dataset, int unit, std::span<const Split> folds,
            std::span<const Trial> trials);

// The same among several scorings of the same samples; `c` tells which was taken.
Tuning TuneScores(const Dataset& dataset, int unit, std::vector<int> samples,
                  std::vector<std::vector<float>> scores);

Outcomes OutcomesOf(const Dataset& dataset, const ActionUnit& unit, std::span<const int> samples,
                    std::span<const float> log_odds);

// Adds the samples that have a label for the unit.
void AddOutcomes(const Dataset& dataset, const ActionUnit& unit, std::span<const int> samples,
                 std::span<const float> log_odds, std::vector<Outcomes::Sample>& outcomes);

}  // namespace mien

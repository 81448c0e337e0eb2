#pragma once

#include <map>
#include <optional>

#include "trainer/fit/tuning.h"

namespace mien {

// A classifier that gives calibrated log-odds, with how it did on faces that it was not fitted to.
struct Judged {
  Classifier classifier;
  Tuning tuning;
};

// How a classifier does as it is, with the unit's own thresholds.
Judged JudgeAsItIs(const Dataset& dataset, Classifier classifier, const ActionUnit& unit,
                   std::vector<int> samples);

// The classifier whose scores `tuning` was made from, scaled to give log-odds.
Judged Calibrated(Classifier classifier, Tuning tuning);

// The same ranking with a calibration, thresholds and intensities of the data set's own.
Judged Recalibrated(const Dataset& dataset, const Judged& judged);

// Mixes the log-odds of two classifiers that were judged on the same samples. `other` gets
// whichever of `shares` has the best AUC. Only linear classifiers can be mixed; otherwise it gives
// `own`.
Judged Blend(const Dataset& dataset, const Judged& own, const Judged& other,
             std::span<const double> shares);

// Makes classifiers that read all of the features read only what they weigh, where that saves time.
void ShareSelections(std::vector<Classifier>& classifiers);

}  // namespace mien

#pragma once

#include "core/model/bundle.h"
#include "trainer/fit/tuning.h"

namespace mien {

struct TrainedUnit {
  Candidate candidate;
  // Its unit has the cross-validated accuracy.
  Tuning tuning;
  // Gives calibrated log-odds.
  Classifier classifier;
};

// Cross-validates one candidate an AU, and fits each on all the data. An AU that cannot be trained
// or that misses the recipe's min_auc is left out with a note. The result does not depend on the
// number of threads.
std::vector<TrainedUnit> TrainUnits(const Dataset& dataset, const recipe::Recipe& recipe,
                                    const std::vector<Candidate>& candidates, int threads);

}  // namespace mien

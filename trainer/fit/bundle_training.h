#pragma once

#include "core/model/bundle.h"
#include "trainer/fit/blend.h"

namespace mien {

inline constexpr std::string_view kKept = "kept";

struct TrainedUnit {
  Candidate candidate;
  Judged judged;
  // Cross-validated on this data set.
  Accuracy accuracy;
  // How the starting model did on the same samples, if it has this AU, and what became of it.
  std::optional<Outcomes> start;
  std::string_view origin = "new";
};

// Cross-validates one candidate an AU, and fits each on all the data. With a `start`, its AUs are
// adapted. An AU that cannot be trained or that misses the recipe's min_auc is left out with a
// note. The result does not depend on the number of threads.
std::vector<TrainedUnit> TrainUnits(const Dataset& dataset, const FeatureLayout& layout,
                                    const recipe::Recipe& recipe,
                                    const std::vector<Candidate>& candidates, const Bundle* start,
                                    int threads);

}  // namespace mien

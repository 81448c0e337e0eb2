#pragma once

#include "trainer/fit/plan.h"
#include "trainer/reduce/reductions.h"

namespace mien {

// The feature set of a study that reads its features from a table.
inline constexpr const char* kOwnFeatures = "own";

// One cell of the study's table. Its settings are chosen among its candidates.
struct Contender {
  // "sift_pca"
  std::string Label() const;

  int unit = 0;
  // "sift", "gabor" or kOwnFeatures.
  std::string features;
  Reduction reduction = Reduction::kNone;
  std::vector<int> candidates;
};

struct StudyPlan {
  recipe::Recipe recipe;
  std::vector<Contender> contenders;
  std::vector<Candidate> candidates;
};

// What the recipe leaves unset follows the paper's protocol, or is searched over a small grid.
StudyPlan PlanStudy(recipe::Recipe recipe, const std::vector<int>& units,
                    const std::vector<std::string>& feature_sets,
                    const std::vector<Reduction>& reductions);

}  // namespace mien

#pragma once

#include "trainer/fit/plan.h"
#include "trainer/reduce/reductions.h"

namespace mien {

// The feature set of a study that reads its features from a table.
inline constexpr const char* kOwnFeatures = "own";

// "SIFT" for "sift".
std::string InCapitals(std::string_view name);

// One cell of the study's table: an AU, a feature set and a reduction. Each of its candidates is
// one choice of the reduction's settings.
struct Approach {
  // "sift_pca"
  std::string Label() const;

  int unit = 0;
  // A recipe::Feature in lower case, or kOwnFeatures.
  std::string features;
  Reduction reduction = Reduction::kNone;
  std::vector<int> candidates;
};

struct StudyPlan {
  recipe::Recipe recipe;
  std::vector<Approach> approaches;
  std::vector<Candidate> candidates;
};

// What the recipe leaves unset follows the paper's protocol, or is searched over a small grid.
StudyPlan PlanStudy(recipe::Recipe recipe, const std::vector<int>& units,
                    const std::vector<std::string>& feature_sets,
                    const std::vector<Reduction>& reductions);

}  // namespace mien

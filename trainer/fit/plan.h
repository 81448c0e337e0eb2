#pragma once

#include <set>

#include "trainer/data/dataset.h"
#include "trainer/fit/recipe.h"

namespace mien {

// One way to detect one AU.
struct Candidate {
  int unit = 0;
  recipe::Method method;
  // Its part of the data set's feature vector.
  Selection selection;
};

// The recipe's AUs, or else all that have enough labels. An AU that the recipe asks for and that
// has too few is an error; one that is merely in the manifest is left out with a note.
std::vector<int> ChooseUnits(const recipe::Recipe& recipe, const Manifest& manifest);

// Lays out the features that any of the candidates needs, after those of `first`, and sets their
// selections.
ExtractionOptions PlanExtraction(const recipe::Recipe& recipe, std::vector<Candidate>& candidates,
                                 int threads, FeatureLayout first = {});

Selection Select(const FeatureLayout& layout, const std::set<FeatureBlock>& wanted);

inline FeatureBlock NetworkScore(int unit) {
  return {.kind = FeatureKind::kNetworkScore, .action_unit = unit};
}

// The indices of candidates that can share one PCA.
std::vector<std::vector<int>> GroupCandidates(const std::vector<Candidate>& candidates);

}  // namespace mien

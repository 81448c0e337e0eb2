#pragma once

#include "trainer/fit/bundle_training.h"

// `fit --from`: a model that exists, improved by a few labelled faces.
namespace mien {

// Where the recipe is silent, a method that needs few labels: ridge on the learned features.
void SetAdaptingDefaults(recipe::Recipe& recipe);

// The start's classifiers, for features that begin with the start's and go on.
std::vector<Classifier> Widened(const Bundle& start);

// Replaces `trained`, which was fitted from nothing, by the best of: the start's classifier as it
// is, the same with new thresholds, and a blend of the two classifiers. A change must be better on
// nearly every resampling of the subjects.
void Adapt(const Dataset& dataset, const Classifier& start, const ActionUnit& start_unit,
           const Bootstrap& bootstrap, TrainedUnit& trained);

}  // namespace mien

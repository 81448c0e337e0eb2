#include "trainer/fit/adaptation.h"

namespace mien {
namespace {

using Widenings = std::map<Projection::Pointer, Projection::Pointer>;

Projection::Pointer Widen(const Projection::Pointer& projection, Widenings& known) {
  if (!known.contains(projection)) {
    const bool selects = !projection->input && std::holds_alternative<Selection>(projection->step);
    known[projection] =
        selects ? projection : Projection::Chain(Widen(projection->input, known), projection->step);
  }
  return known[projection];
}

bool IsSurelyMore(std::vector<double> values, const std::vector<double>& than, double by) {
  std::ranges::transform(values, than, values.begin(), std::minus());
  return Percentiles(std::move(values), 0.95).low > by;
}

// Labels without intensities leave the start's curve in place, on the new scale of log-odds.
void KeepIntensities(const ActionUnit& start, const Calibration& change, ActionUnit& unit) {
  if (unit.has_intensity()) return;
  unit.knot_intensities = start.knot_intensities;
  for (const float knot : start.knot_log_odds) unit.knot_log_odds.push_back(change(knot));
}

}  // namespace

void SetAdaptingDefaults(recipe::Recipe& recipe) {
  recipe::Method& method = *recipe.mutable_method();
  if (!method.features().empty()) return;
  method.add_features(recipe::LEARNED);
  if (!method.has_reduction()) method.set_reduction(recipe::NONE);
  if (!method.has_classifier()) method.set_classifier(recipe::RIDGE);
}

std::vector<Classifier> Widened(const Bundle& start) {
  Widenings known = {{{}, Projection::Chain({}, Selection{{{0, FeatureCount(start.features)}}})}};
  std::vector<Classifier> classifiers = start.classifiers;
  for (Classifier& classifier : classifiers)
    classifier.projection = Widen(classifier.projection, known);
  return classifiers;
}

void Adapt(const Dataset& dataset, const Classifier& start, const ActionUnit& start_unit,
           const Bootstrap& bootstrap, TrainedUnit& trained) {
  // With fewer of either class, resampling cannot tell a gain from luck.
  constexpr int kLeastOfAClass = 12;
  constexpr double kLeastAucGain = 0.002;
  constexpr std::array kStartShares = {0.75, 0.5, 0.25, 0.0};
  const Judged old = JudgeAsItIs(dataset, start, start_unit, trained.judged.tuning.samples);
  const Outcomes& before = old.tuning.outcomes;
  const Judged recalibrated = Recalibrated(dataset, old);
  const Judged blend = Blend(dataset, trained.judged, recalibrated, kStartShares);
  const bool enough = std::min(before.positives(), before.negatives()) >= kLeastOfAClass;
  trained.start = before;
  if (enough &&
      IsSurelyMore(bootstrap.Aucs(blend.tuning.outcomes), bootstrap.Aucs(before), kLeastAucGain)) {
    trained.judged = blend;
    trained.origin = "refitted";
  } else if (enough &&
             IsSurelyMore(bootstrap.F1s(recalibrated.tuning.outcomes), bootstrap.F1s(before), 0)) {
    trained.judged = recalibrated;
    trained.origin = "recalibrated";
  } else {
    trained.judged = old;
    trained.origin = kKept;
    return;
  }
  KeepIntensities(start_unit, recalibrated.tuning.calibration, trained.judged.tuning.unit);
}

}  // namespace mien

#include "trainer/fit/tuning.h"

#include "core/base/error.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

void Calibrate(const Dataset& dataset, Tuning& tuning) {
  const UnitLabels& labels = dataset.manifest.units.at(tuning.unit.number);
  std::vector<int> coded;
  std::vector<int> classes;
  std::vector<int> graded;
  std::vector<float> intensities;
  for (int i = 0; i < std::ssize(tuning.samples); ++i) {
    const int row = dataset.samples[tuning.samples[i]].row;
    if (labels.present[row] != kUnknown) {
      coded.push_back(i);
      classes.push_back(labels.present[row]);
    }
    if (!labels.intensity.empty() && !std::isnan(labels.intensity[row])) {
      graded.push_back(i);
      intensities.push_back(labels.intensity[row]);
    }
  }
  tuning.calibration = FitCalibration(Pick(tuning.log_odds, coded), classes);
  std::ranges::transform(tuning.log_odds, tuning.log_odds.begin(), tuning.calibration);
  FitThresholds(Pick(tuning.log_odds, coded), classes, tuning.unit);
  if (!graded.empty()) FitIntensity(Pick(tuning.log_odds, graded), intensities, tuning.unit);
}

}  // namespace

void AddOutcomes(const Dataset& dataset, const ActionUnit& unit, std::span<const int> samples,
                 std::span<const float> log_odds, std::vector<Outcomes::Sample>& outcomes) {
  const std::vector<int>& present = dataset.manifest.units.at(unit.number).present;
  for (size_t i = 0; i < samples.size(); ++i) {
    const int label = present[dataset.samples[samples[i]].row];
    if (label == kUnknown) continue;
    outcomes.push_back({.score = log_odds[i],
                        .predicted = ToProbability(log_odds[i]) >= unit.on_threshold,
                        .present = label == 1,
                        .subject = dataset.RowOf(samples[i]).subject});
  }
}

Outcomes OutcomesOf(const Dataset& dataset, const ActionUnit& unit, std::span<const int> samples,
                    std::span<const float> log_odds) {
  std::vector<Outcomes::Sample> outcomes;
  AddOutcomes(dataset, unit, samples, log_odds, outcomes);
  return Outcomes(std::move(outcomes));
}

Tuning Tune(const Dataset& dataset, int unit, std::span<const Split> folds,
            std::span<const Trial> trials) {
  std::vector<int> samples;
  std::vector<std::vector<float>> scores;
  std::string failure;
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    const Trial& trial = trials[fold];
    if (!trial.failure.empty()) {
      failure = trial.failure;
      continue;
    }
    samples.insert(samples.end(), folds[fold].test.begin(), folds[fold].test.end());
    scores.resize(trial.scores.cols());
    for (Index c = 0; c < trial.scores.cols(); ++c) {
      scores[c].insert(scores[c].end(), trial.scores.col(c).begin(), trial.scores.col(c).end());
    }
  }
  if (scores.empty()) throw Error("{}", failure);
  return TuneScores(dataset, unit, std::move(samples), std::move(scores));
}

Tuning TuneScores(const Dataset& dataset, int unit, std::vector<int> samples,
                  std::vector<std::vector<float>> scores) {
  Tuning tuning{.unit = {.number = unit}, .samples = std::move(samples)};
  double best = -1;
  for (Index c = 0; c < std::ssize(scores); ++c) {
    if (const double auc = OutcomesOf(dataset, tuning.unit, tuning.samples, scores[c]).Auc();
        auc > best) {
      best = auc;
      tuning.c = c;
    }
  }
  if (best < 0) throw Error("the folds that could be fitted test no positives or no negatives");
  tuning.log_odds = std::move(scores[tuning.c]);
  Calibrate(dataset, tuning);
  tuning.outcomes = OutcomesOf(dataset, tuning.unit, tuning.samples, tuning.log_odds);
  return tuning;
}

}  // namespace mien

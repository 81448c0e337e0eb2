#include "trainer/fit/bundle_training.h"

#include "common/console.h"
#include "common/progress.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

// By candidate, then by split. Only the last split's keep their projections.
std::vector<std::vector<Trial>> RunAll(const Dataset& dataset,
                                       const std::vector<Candidate>& candidates,
                                       const std::vector<Split>& splits, uint64_t seed,
                                       int threads) {
  std::vector trials(candidates.size(), std::vector<Trial>(splits.size()));
  const std::vector<std::vector<int>> groups = GroupCandidates(candidates);
  Progress progress("fitting", static_cast<double>(candidates.size() * splits.size()));
  ParallelFor(groups.size() * splits.size(), TrialThreads(dataset, threads), [&](size_t job) {
    const std::vector<int>& group = groups[job % groups.size()];
    // The largest goes first, so that the threads end together.
    const size_t split = splits.size() - 1 - job / groups.size();
    RunTrials(dataset, Pick(candidates, group), splits[split], seed, [&](size_t i, Trial trial) {
      if (split + 1 < splits.size()) trial.projection.reset();
      trials[group[i]][split] = std::move(trial);
      progress.Advance();
    });
  });
  return trials;
}

Accuracy MeasureAccuracy(const Outcomes& outcomes, const Bootstrap& bootstrap) {
  const Interval interval = Percentiles(bootstrap.Aucs(outcomes), 0.9);
  return {static_cast<float>(outcomes.Auc()),
          static_cast<float>(interval.low),
          static_cast<float>(interval.high),
          static_cast<float>(outcomes.F1()),
          outcomes.positives(),
          outcomes.negatives()};
}

}  // namespace

std::vector<TrainedUnit> TrainUnits(const Dataset& dataset, const recipe::Recipe& recipe,
                                    const std::vector<Candidate>& candidates, int threads) {
  const std::vector<int> all = Sequence(dataset.samples.size());
  const std::vector<Split> folds = SubjectFolds(dataset, all, recipe.folds(), recipe.seed());
  std::vector<Split> splits = folds;
  splits.push_back({.train = all});
  const std::vector<std::vector<Trial>> trials =
      RunAll(dataset, candidates, splits, recipe.seed(), threads);

  const Bootstrap bootstrap(static_cast<int>(dataset.manifest.subjects.size()), recipe.seed());
  std::vector<TrainedUnit> units;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const std::string code = ActionUnitCode(candidates[i].unit);
    const Trial& whole = trials[i].back();
    try {
      if (!whole.failure.empty()) throw Error("{}", whole.failure);
      Tuning tuning = Tune(dataset, candidates[i].unit, folds, trials[i]);
      const Accuracy& accuracy = tuning.unit.accuracy = MeasureAccuracy(tuning.outcomes, bootstrap);
      if (accuracy.auc_low < recipe.min_auc()) {
        throw Error("its AUC is {:.3f} and may be as low as {:.3f}, under min_auc", accuracy.auc,
                    accuracy.auc_low);
      }
      Classifier classifier = whole.ClassifierFor(tuning.c);
      classifier.weights *= tuning.calibration.slope;
      classifier.bias = tuning.calibration(classifier.bias);
      if (whole.sampled) Say(fmt::format("{} was fitted on a seeded sample of the rows", code));
      units.push_back({candidates[i], std::move(tuning), std::move(classifier)});
    } catch (const Error& error) {
      Say(fmt::format("{} is left out: {}", code, error.what()));
    }
  }
  if (units.empty()) throw Error("no AU could be trained");
  return units;
}

}  // namespace mien

#include "trainer/fit/bundle_training.h"

#include "common/console.h"
#include "common/progress.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "trainer/fit/adaptation.h"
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

// The face network does better on the pictures that it learnt from than it will on new ones.
void TestOnUnseenFaces(const Dataset& dataset, std::vector<Split>& folds) {
  const size_t seen = dataset.CountSeen();
  if (seen == 0) return;
  size_t left = 0;
  for (Split& fold : folds) {
    const auto is_seen = [&](int sample) { return dataset.samples[sample].is_seen; };
    std::erase_if(fold.test, is_seen);
    left += fold.test.size();
    // Where each face is its own subject, those that are not tested may be learnt from.
    std::set<int> tested_subjects;
    for (const int sample : fold.test) tested_subjects.insert(dataset.RowOf(sample).subject);
    fold.train = Sequence(dataset.samples.size());
    std::erase_if(fold.train, [&](int sample) {
      return tested_subjects.contains(dataset.RowOf(sample).subject);
    });
  }
  if (left == 0) {
    throw Error(
        "the face network has learnt from all of these pictures, so none is left to set "
        "thresholds on; add others, or leave LEARNED and network_share out of the recipe");
  }
  Say(
      fmt::format("The face network has learnt from {} of these faces, so thresholds and scores "
                  "come from the other {}",
                  seen, left));
}

Judged BlendWithNetwork(const Dataset& dataset, const FeatureLayout& layout,
                        const Candidate& candidate, const Judged& own) {
  const auto& shares = candidate.method.network_share();
  if (shares.empty()) return own;
  const Classifier network{Projection::Chain({}, Select(layout, {NetworkScore(candidate.unit)})),
                           RowVector::Ones(1)};
  const Judged raw = JudgeAsItIs(dataset, network, own.tuning.unit, own.tuning.samples);
  return Blend(dataset, own, Recalibrated(dataset, raw),
               {shares.data(), shares.data() + shares.size()});
}

void RaiseThreshold(const Dataset& dataset, float least, Tuning& tuning) {
  ActionUnit& unit = tuning.unit;
  if (unit.on_threshold >= least) return;
  const float rise = ToLogOdds(least) - ToLogOdds(unit.on_threshold);
  unit.on_threshold = least;
  unit.off_threshold = ToProbability(ToLogOdds(unit.off_threshold) + rise);
  tuning.outcomes = OutcomesOf(dataset, unit, tuning.samples, tuning.log_odds);
}

void CheckAccuracy(const recipe::Recipe& recipe, const TrainedUnit& trained) {
  constexpr float kNearChance = 0.6F;
  const Accuracy& accuracy = trained.accuracy;
  if (trained.start) return;
  if (accuracy.auc_low < recipe.min_auc()) {
    throw Error("its AUC is {:.3f} and may be as low as {:.3f}, under min_auc", accuracy.auc,
                accuracy.auc_low);
  }
  if (accuracy.auc_low < kNearChance) {
    Say(
        fmt::format("{} is near chance: its AUC is {:.2f} and may be as low as {:.2f}. Label more "
                    "faces, or start with --from default",
                    ActionUnitCode(trained.candidate.unit), accuracy.auc, accuracy.auc_low));
  }
}

}  // namespace

std::vector<TrainedUnit> TrainUnits(const Dataset& dataset, const FeatureLayout& layout,
                                    const recipe::Recipe& recipe,
                                    const std::vector<Candidate>& candidates, const Bundle* start,
                                    int threads) {
  const std::vector<int> all = Sequence(dataset.samples.size());
  std::vector<Split> folds = SubjectFolds(dataset, all, recipe.folds(), recipe.seed());
  if (start == nullptr) {
    TestOnUnseenFaces(dataset, folds);
  } else if (const size_t seen = dataset.CountSeen(); seen > 0) {
    Say(fmt::format("The starting model has learnt from {} of these faces, which flatters it",
                    seen));
  }
  std::vector<Split> splits = folds;
  splits.push_back({.train = all});
  const std::vector<std::vector<Trial>> trials =
      RunAll(dataset, candidates, splits, recipe.seed(), threads);

  const Bootstrap bootstrap(static_cast<int>(dataset.manifest.subjects.size()), recipe.seed());
  const std::vector<Classifier> old =
      start != nullptr ? Widened(*start) : std::vector<Classifier>();
  std::vector<TrainedUnit> units;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const int number = candidates[i].unit;
    const std::string code = ActionUnitCode(number);
    const Trial& whole = trials[i].back();
    try {
      if (!whole.failure.empty()) throw Error("{}", whole.failure);
      const Tuning tuning = Tune(dataset, number, folds, trials[i]);
      TrainedUnit trained{candidates[i],
                          BlendWithNetwork(dataset, layout, candidates[i],
                                           Calibrated(whole.ClassifierFor(tuning.c), tuning))};
      for (size_t j = 0; j < old.size(); ++j) {
        if (start->action_units[j].number == number)
          Adapt(dataset, old[j], start->action_units[j], bootstrap, trained);
      }
      if (trained.origin != kKept) {
        RaiseThreshold(dataset, static_cast<float>(candidates[i].method.least_threshold()),
                       trained.judged.tuning);
      }
      trained.accuracy = MeasureAccuracy(trained.judged.tuning.outcomes, bootstrap);
      CheckAccuracy(recipe, trained);
      if (whole.sampled) Say(fmt::format("{} was fitted on a seeded sample of the rows", code));
      units.push_back(std::move(trained));
    } catch (const Error& error) {
      Say(fmt::format("{} is left out of the training: {}", code, error.what()));
    }
  }
  if (units.empty()) throw Error("no AU could be trained");
  return units;
}

}  // namespace mien

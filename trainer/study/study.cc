#include "trainer/study/study.h"

#include "common/progress.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "trainer/fit/tuning.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

// Everything that one group of candidates needs on one split.
struct Heat {
  size_t split = 0;
  std::vector<int> candidates;
  // One for each inner fold, then one for the split itself.
  std::vector<Checkpoint> checkpoints;
};

void RunCheckpoints(const std::vector<Heat>& heats, int threads) {
  std::vector<const Checkpoint*> jobs;
  size_t trials = 0;
  for (const Heat& heat : heats) {
    // The largest of each goes first, so that the threads end together.
    for (size_t i = heat.checkpoints.size(); i-- > 0;) jobs.push_back(&heat.checkpoints[i]);
    trials += heat.checkpoints.size() * heat.candidates.size();
  }
  Progress progress("fitting", static_cast<double>(trials));
  std::erase_if(jobs, [&](const Checkpoint* job) {
    if (job->IsDone()) progress.Skip(static_cast<double>(job->size()));
    return job->IsDone();
  });
  ParallelFor(jobs.size(), threads, [&](size_t i) { jobs[i]->Run([&] { progress.Advance(); }); });
}

SplitResult Judge(const Dataset& dataset, const Candidate& candidate, std::span<const Split> folds,
                  std::span<const Trial> inner, SavedTrial outer) {
  try {
    if (!outer.trial.failure.empty()) throw Error("{}", outer.trial.failure);
    const Tuning tuning = Tune(dataset, candidate.unit, folds, inner);
    const auto scores = outer.trial.scores.col(tuning.c);
    std::vector<float> log_odds(scores.size());
    for (Index i = 0; i < scores.size(); ++i) log_odds[i] = tuning.calibration(scores[i]);
    return {.c = candidate.method.c(static_cast<int>(tuning.c)),
            .inner_auc = tuning.outcomes.Auc(),
            .unit = tuning.unit,
            .log_odds = std::move(log_odds),
            .reduction_seconds = outer.trial.reduction_seconds,
            .classifier_seconds = outer.trial.classifier_seconds,
            .sampled = outer.trial.sampled,
            .facts = std::move(outer.facts)};
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
}

// A failure ranks below any AUC.
double Rank(const SplitResult& result) { return result.failure.empty() ? result.inner_auc : -1; }

void ChooseSettings(const Dataset& dataset, const Heat& heat, std::span<const Split> folds,
                    Study& study) {
  std::map<int, std::vector<Trial>> inner;
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    std::vector<SavedTrial> saved = heat.checkpoints[fold].Load();
    for (size_t i = 0; i < saved.size(); ++i)
      inner[heat.candidates[i]].push_back(std::move(saved[i].trial));
  }
  std::vector<SavedTrial> outer = heat.checkpoints.back().Load();
  for (Standing& standing : study.standings) {
    for (const int candidate : standing.contender.candidates) {
      const auto place = std::ranges::find(heat.candidates, candidate);
      if (place == heat.candidates.end()) continue;
      SplitResult result = Judge(dataset, study.plan.candidates[candidate], folds, inner[candidate],
                                 std::move(outer[place - heat.candidates.begin()]));
      result.candidate = candidate;
      SplitResult& best = standing.splits[heat.split];
      if (candidate == standing.contender.candidates.front() || Rank(result) > Rank(best)) {
        best = std::move(result);
      }
    }
  }
}

void ChooseWinners(Study& study) {
  std::map<int, std::vector<const Standing*>> by_unit;
  std::vector<std::map<std::string, double>> totals(study.splits.size());
  for (const Standing& standing : study.standings) {
    by_unit[standing.contender.unit].push_back(&standing);
    for (size_t split = 0; split < totals.size(); ++split) {
      totals[split][standing.contender.Label()] += Rank(standing.splits[split]);
    }
  }
  for (const auto& [unit, rivals] : by_unit) {
    Standing& winner = study.winners.emplace_back(Standing{{.unit = unit}});
    Standing& overall = study.overall_winners.emplace_back(winner);
    for (size_t split = 0; split < totals.size(); ++split) {
      const auto own = [&](const Standing* rival) { return Rank(rival->splits[split]); };
      const auto total = [&](const Standing* rival) {
        return totals[split][rival->contender.Label()];
      };
      winner.splits.push_back(std::ranges::max(rivals, {}, own)->splits[split]);
      overall.splits.push_back(std::ranges::max(rivals, {}, total)->splits[split]);
    }
  }
}

void Pool(const Dataset& dataset, const std::vector<Split>& splits, const Bootstrap& bootstrap,
          Standing& standing) {
  std::vector<Outcomes::Sample> samples;
  for (size_t i = 0; i < splits.size(); ++i) {
    const SplitResult& result = standing.splits[i];
    if (result.failure.empty())
      AddOutcomes(dataset, result.unit, splits[i].test, result.log_odds, samples);
  }
  standing.outcomes = Outcomes(std::move(samples));
  standing.aucs = bootstrap.Aucs(standing.outcomes);
  standing.aucs.insert(standing.aucs.begin(), standing.outcomes.Auc());
  standing.f1s = bootstrap.F1s(standing.outcomes);
  standing.f1s.insert(standing.f1s.begin(), standing.outcomes.F1());
}

}  // namespace

double Standing::MeanOf(const std::function<double(const SplitResult&)>& figure) const {
  std::vector<double> values;
  for (const SplitResult& result : splits) {
    if (result.failure.empty()) values.push_back(figure(result));
  }
  return Mean(values);
}

const SplitResult& Standing::Best() const { return *std::ranges::max_element(splits, {}, Rank); }

Interval ResampledInterval(const std::vector<double>& values) {
  return Percentiles({values.begin() + 1, values.end()}, 0.9);
}

Study RunStudy(const Dataset& dataset, StudyPlan plan, std::vector<Split> splits, const Path& cache,
               int threads) {
  Study study{std::move(plan), std::move(splits)};
  const recipe::Recipe& recipe = study.plan.recipe;
  std::vector<std::vector<Split>> folds;
  folds.reserve(study.splits.size());
  std::vector<Heat> heats;
  for (size_t split = 0; split < study.splits.size(); ++split) {
    folds.push_back(
        SubjectFolds(dataset, study.splits[split].train, recipe.folds(), recipe.seed()));
    for (const std::vector<int>& group : GroupCandidates(study.plan.candidates)) {
      Heat& heat = heats.emplace_back(Heat{split, group});
      const std::vector<Candidate> members = Pick(study.plan.candidates, group);
      for (const Split& fold : folds.back()) {
        heat.checkpoints.emplace_back(cache, dataset, members, fold, recipe.seed(), false);
      }
      heat.checkpoints.emplace_back(cache, dataset, members, study.splits[split], recipe.seed(),
                                    true);
    }
  }
  threads = TrialThreads(dataset, threads);
  RunCheckpoints(heats, threads);

  for (const Contender& contender : study.plan.contenders) {
    study.standings.push_back({contender, std::vector<SplitResult>(study.splits.size())});
  }
  // A contender's candidates are all in one group, so no two heats write to one result.
  ParallelFor(heats.size(), threads,
              [&](size_t i) { ChooseSettings(dataset, heats[i], folds[heats[i].split], study); });
  ChooseWinners(study);
  const Bootstrap bootstrap(static_cast<int>(dataset.manifest.subjects.size()), recipe.seed());
  for (std::vector<Standing>* list : {&study.standings, &study.winners, &study.overall_winners}) {
    ParallelFor(list->size(), threads,
                [&](size_t i) { Pool(dataset, study.splits, bootstrap, (*list)[i]); });
  }
  return study;
}

}  // namespace mien

#include "trainer/study/study.h"

#include "common/progress.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "trainer/fit/tuning.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

// Everything that one group of candidates needs on one split.
struct GroupRun {
  size_t split = 0;
  std::vector<int> candidates;
  // One for each inner fold, then one for the split itself.
  std::vector<Checkpoint> checkpoints;
};

void RunCheckpoints(const std::vector<GroupRun>& runs, int threads) {
  std::vector<const Checkpoint*> jobs;
  size_t trials = 0;
  for (const GroupRun& run : runs) {
    // The largest of each goes first, so that the threads end together.
    for (size_t i = run.checkpoints.size(); i-- > 0;) jobs.push_back(&run.checkpoints[i]);
    trials += run.checkpoints.size() * run.candidates.size();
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

void ChooseSettings(const Dataset& dataset, const GroupRun& run, std::span<const Split> folds,
                    Study& study) {
  std::map<int, std::vector<Trial>> inner;
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    std::vector<SavedTrial> saved = run.checkpoints[fold].Load();
    for (size_t i = 0; i < saved.size(); ++i)
      inner[run.candidates[i]].push_back(std::move(saved[i].trial));
  }
  std::vector<SavedTrial> outer = run.checkpoints.back().Load();
  for (PooledResult& pooled : study.results) {
    for (const int candidate : pooled.approach.candidates) {
      const auto place = std::ranges::find(run.candidates, candidate);
      if (place == run.candidates.end()) continue;
      SplitResult result = Judge(dataset, study.plan.candidates[candidate], folds, inner[candidate],
                                 std::move(outer[place - run.candidates.begin()]));
      result.candidate = candidate;
      SplitResult& best = pooled.splits[run.split];
      if (candidate == pooled.approach.candidates.front() || Rank(result) > Rank(best)) {
        best = std::move(result);
      }
    }
  }
}

void ChooseWinners(Study& study) {
  std::map<int, std::vector<const PooledResult*>> by_unit;
  std::vector<std::map<std::string, double>> totals(study.splits.size());
  for (const PooledResult& pooled : study.results) {
    by_unit[pooled.approach.unit].push_back(&pooled);
    for (size_t split = 0; split < totals.size(); ++split) {
      totals[split][pooled.approach.Label()] += Rank(pooled.splits[split]);
    }
  }
  for (const auto& [unit, rivals] : by_unit) {
    PooledResult& winner = study.winners.emplace_back(PooledResult{{.unit = unit}});
    PooledResult& overall = study.overall_winners.emplace_back(winner);
    for (size_t split = 0; split < totals.size(); ++split) {
      const auto own = [&](const PooledResult* rival) { return Rank(rival->splits[split]); };
      const auto total = [&](const PooledResult* rival) {
        return totals[split][rival->approach.Label()];
      };
      winner.splits.push_back(std::ranges::max(rivals, {}, own)->splits[split]);
      overall.splits.push_back(std::ranges::max(rivals, {}, total)->splits[split]);
    }
  }
}

void Pool(const Dataset& dataset, const std::vector<Split>& splits, const Bootstrap& bootstrap,
          PooledResult& pooled) {
  std::vector<Outcomes::Sample> samples;
  for (size_t i = 0; i < splits.size(); ++i) {
    const SplitResult& result = pooled.splits[i];
    if (result.failure.empty())
      AddOutcomes(dataset, result.unit, splits[i].test, result.log_odds, samples);
  }
  pooled.outcomes = Outcomes(std::move(samples));
  pooled.aucs = bootstrap.Aucs(pooled.outcomes);
  pooled.aucs.insert(pooled.aucs.begin(), pooled.outcomes.Auc());
  pooled.f1s = bootstrap.F1s(pooled.outcomes);
  pooled.f1s.insert(pooled.f1s.begin(), pooled.outcomes.F1());
  // Without positives, or without negatives, the AU was not tested; an F1 of 0 would say it failed.
  if (std::isnan(pooled.aucs.front())) std::ranges::fill(pooled.f1s, NAN);
}

}  // namespace

double PooledResult::MeanOf(const std::function<double(const SplitResult&)>& figure) const {
  std::vector<double> values;
  for (const SplitResult& result : splits) {
    if (result.failure.empty()) values.push_back(figure(result));
  }
  return Mean(values);
}

const SplitResult& PooledResult::Best() const {
  return *std::ranges::max_element(splits, {}, Rank);
}

Interval ResampledInterval(const std::vector<double>& values) {
  return Percentiles({values.begin() + 1, values.end()}, 0.9);
}

Study RunStudy(const Dataset& dataset, StudyPlan plan, std::vector<Split> splits, const Path& cache,
               int threads) {
  Study study{std::move(plan), std::move(splits)};
  const recipe::Recipe& recipe = study.plan.recipe;
  std::vector<std::vector<Split>> folds;
  folds.reserve(study.splits.size());
  std::vector<GroupRun> runs;
  for (size_t split = 0; split < study.splits.size(); ++split) {
    folds.push_back(
        SubjectFolds(dataset, study.splits[split].train, recipe.folds(), recipe.seed()));
    for (const std::vector<int>& group : GroupCandidates(study.plan.candidates)) {
      GroupRun& run = runs.emplace_back(GroupRun{split, group});
      const std::vector<Candidate> members = Pick(study.plan.candidates, group);
      for (const Split& fold : folds.back()) {
        run.checkpoints.emplace_back(cache, dataset, members, fold, recipe.seed(), false);
      }
      run.checkpoints.emplace_back(cache, dataset, members, study.splits[split], recipe.seed(),
                                   true);
    }
  }
  threads = TrialThreads(dataset, threads);
  RunCheckpoints(runs, threads);

  for (const Approach& approach : study.plan.approaches) {
    study.results.push_back({approach, std::vector<SplitResult>(study.splits.size())});
  }
  // An approach's candidates are all in one group, so no two runs write to one result.
  ParallelFor(runs.size(), threads,
              [&](size_t i) { ChooseSettings(dataset, runs[i], folds[runs[i].split], study); });
  ChooseWinners(study);
  const Bootstrap bootstrap(static_cast<int>(dataset.manifest.subjects.size()), recipe.seed());
  for (std::vector<PooledResult>* list : {&study.results, &study.winners, &study.overall_winners}) {
    ParallelFor(list->size(), threads,
                [&](size_t i) { Pool(dataset, study.splits, bootstrap, (*list)[i]); });
  }
  return study;
}

}  // namespace mien

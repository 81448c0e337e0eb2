#include "trainer/study/findings.h"

#include <set>

#include "trainer/learn/sampling.h"

namespace mien {
namespace {

using enum Reduction;
using Side = std::function<bool(const Contender&)>;
using Figures = std::vector<double> Standing::*;

Side With(std::set<Reduction> reductions) {
  return [reductions = std::move(reductions)](const Contender& contender) {
    return reductions.contains(contender.reduction);
  };
}

Side On(const char* features) {
  return [features](const Contender& contender) { return contender.features == features; };
}

Contrast Summarise(std::string text, double least, const std::vector<double>& differences) {
  if (differences.empty()) return {std::move(text), least};
  return {std::move(text), least, differences.front(), ResampledInterval(differences)};
}

// The mean over AUs of side a's mean less side b's, on the same resampled subjects.
std::vector<double> Differences(const std::vector<Standing>& standings_a, const Side& a,
                                const std::vector<Standing>& standings_b, const Side& b,
                                Figures figures, const std::set<int>& units) {
  const auto gather = [&](const std::vector<Standing>& standings, const Side& side) {
    std::map<int, std::vector<std::vector<double>>> by_unit;
    for (const Standing& standing : standings) {
      const int unit = standing.contender.unit;
      if (side(standing.contender) && (units.empty() || units.contains(unit))) {
        by_unit[unit].push_back(standing.*figures);
      }
    }
    return by_unit;
  };
  const auto others = gather(standings_b, b);
  std::vector<std::vector<double>> differences;
  for (const auto& [unit, rows] : gather(standings_a, a)) {
    if (!others.contains(unit)) continue;
    std::vector<double>& difference = differences.emplace_back(ColumnMeans(rows));
    std::ranges::transform(difference, ColumnMeans(others.at(unit)), difference.begin(),
                           std::minus());
  }
  return ColumnMeans(differences);
}

// Fitting time has no subjects to resample, so the pairs of AU and features are resampled.
Contrast CompareTimes(const Study& study, std::string text, const Side& slower,
                      const Side& faster) {
  std::map<std::pair<int, std::string>, std::pair<double, double>> extremes;
  for (const Standing& standing : study.standings) {
    auto& [least_slow, most_fast] =
        extremes.try_emplace({standing.contender.unit, standing.contender.features}, NAN, NAN)
            .first->second;
    const double seconds = standing.MeanOf(&SplitResult::reduction_seconds);
    if (slower(standing.contender)) least_slow = std::fmin(least_slow, seconds);
    if (faster(standing.contender)) most_fast = std::fmax(most_fast, seconds);
  }
  std::vector<double> gaps;
  gaps.reserve(extremes.size());
  for (const auto& [pair, seconds] : extremes) gaps.push_back(seconds.first - seconds.second);
  std::vector<double> means = {Mean(gaps)};
  cv::RNG rng = MakeRng(study.plan.recipe.seed(), gaps.size());
  std::vector<double> drawn(gaps.size());
  while (means.size() <= Bootstrap::kResamples) {
    for (double& gap : drawn) gap = gaps[rng.uniform(0, static_cast<int>(gaps.size()))];
    means.push_back(Mean(drawn));
  }
  return Summarise(std::move(text), 0, means);
}

}  // namespace

std::string_view Finding::Verdict() const {
  if (std::ranges::any_of(contrasts, [](const Contrast& c) { return std::isnan(c.difference); })) {
    return "not tested";
  }
  if (std::ranges::any_of(contrasts, [](const Contrast& c) { return c.interval.high < c.least; })) {
    return "does not hold";
  }
  const bool all_above =
      std::ranges::all_of(contrasts, [](const Contrast& c) { return c.interval.low > c.least; });
  return all_above ? "holds" : "inconclusive";
}

std::vector<Finding> JudgeFindings(const Study& study) {
  const auto compare = [&](std::string text, const Side& a, const Side& b,
                           const std::set<int>& units = {}, double least = 0,
                           Figures figures = &Standing::aucs) {
    return Summarise(std::move(text), least,
                     Differences(study.standings, a, study.standings, b, figures, units));
  };
  const Side any = [](const Contender& /*contender*/) { return true; };
  const Side supervised = With({kLda, kKda, kLsda});
  const Side unsupervised = With({kPca, kKpca, kLle, kLpp});
  return {
      {"SIFT beats Gabor, across AUs and reductions",
       {compare("AUC, SIFT less Gabor", On("sift"), On("gabor"))}},
      {"A reduction usually beats no reduction",
       {compare("AUC, the reductions less none", With({kPca, kKpca, kLle, kLpp, kLda, kKda, kLsda}),
                With({kNone}))}},
      {"No method wins for every AU, so the best choice is per AU",
       {Summarise(
           "AUC, each AU's winner less the overall winner", 0,
           Differences(study.winners, any, study.overall_winners, any, &Standing::aucs, {}))}},
      {"PCA and LDA usually beat KPCA and KDA",
       {compare("AUC, PCA less KPCA", With({kPca}), With({kKpca})),
        compare("AUC, LDA less KDA", With({kLda}), With({kKda}))}},
      {"LLE does badly on unseen subjects; LPP does not",
       {compare("AUC, PCA less LLE", With({kPca}), With({kLle})),
        compare("AUC, LPP less LLE", With({kLpp}), With({kLle}))}},
      {"Supervised methods add 3 to 6 points of AUC and up to 8 of F1",
       {compare("AUC, supervised less unsupervised", supervised, unsupervised, {}, 0.03),
        compare("F1, supervised less unsupervised", supervised, unsupervised, {}, 0,
                &Standing::f1s)}},
      {"Linear methods suit AUs 1 and 2; LPP suits frequent lower-face AUs such as 12 and 14",
       {compare("AUC on AUs 1 and 2, linear less other reductions", With({kPca, kLpp, kLda, kLsda}),
                With({kKpca, kLle, kKda}), {1, 2}),
        compare("AUC on AUs 12 and 14, LPP less other reductions", With({kLpp}),
                With({kPca, kKpca, kLle, kLda, kKda, kLsda}), {12, 14})}},
      {"PCA and LDA are the most efficient, and KDA the least",
       {CompareTimes(study, "Seconds to fit, the fastest other less the slower of PCA and LDA",
                     With({kKpca, kLle, kLpp, kKda, kLsda}), With({kPca, kLda})),
        CompareTimes(study, "Seconds to fit, KDA less the slowest other", With({kKda}),
                     With({kPca, kKpca, kLle, kLpp, kLda, kLsda}))}},
  };
}

}  // namespace mien

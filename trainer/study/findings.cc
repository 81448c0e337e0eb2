#include "trainer/study/findings.h"

#include <fmt/ranges.h>

#include <set>

#include "trainer/learn/sampling.h"

namespace mien {
namespace {

using Side = std::function<bool(const Approach&)>;
using Figures = std::vector<double> PooledResult::*;
// Of reductions or of feature sets.
using Names = std::vector<std::string_view>;

Side With(const Names& names) {
  return [names](const Approach& approach) {
    return std::ranges::count(names, Name(approach.reduction)) +
               std::ranges::count(names, approach.features) >
           0;
  };
}

// "PCA, LDA and KDA"
std::string Listed(std::vector<std::string> words, std::string_view conjunction = "and") {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  const std::string last = words.back();
  words.pop_back();
  return fmt::format("{} {} {}", fmt::join(words, ", "), conjunction, last);
}

// Those of a side that were fitted and tested, or all if `study` is null.
std::vector<std::string> Members(const Names& names, const Study* study) {
  std::vector<std::string> members;
  for (const std::string_view name : names) {
    const auto is_tested = [side = With({name})](const PooledResult& pooled) {
      return side(pooled.approach) && !std::isnan(pooled.aucs.front());
    };
    if (study == nullptr || std::ranges::any_of(study->results, is_tested))
      members.push_back(name == "none" ? "no reduction" : InCapitals(name));
  }
  return members;
}

// Empty if both sides were tested.
std::string Lack(const Study& study, const Names& a, const Names& b) {
  for (const Names* side : {&a, &b}) {
    if (!Members(*side, &study).empty()) continue;
    if (*side == Names{"none"}) return "the study has no results without a reduction";
    return "the study has no results with " + Listed(Members(*side, nullptr), "or");
  }
  return "";
}

Contrast Summarise(std::string text, const std::vector<double>& differences) {
  if (differences.empty() || std::isnan(differences.front()))
    return {"no AU has results on both sides"};
  return {.text = std::move(text),
          .difference = differences.front(),
          .interval = ResampledInterval(differences)};
}

// The mean over AUs of side a's mean minus side b's, on the same resampled subjects.
std::vector<double> Differences(const std::vector<PooledResult>& results_a, const Side& a,
                                const std::vector<PooledResult>& results_b, const Side& b,
                                Figures figures, const std::set<int>& units) {
  const auto gather = [&](const std::vector<PooledResult>& results, const Side& side) {
    std::map<int, std::vector<std::vector<double>>> by_unit;
    for (const PooledResult& pooled : results) {
      const int unit = pooled.approach.unit;
      if (side(pooled.approach) && (units.empty() || units.contains(unit))) {
        by_unit[unit].push_back(pooled.*figures);
      }
    }
    return by_unit;
  };
  const auto others = gather(results_b, b);
  std::vector<std::vector<double>> differences;
  for (const auto& [unit, rows] : gather(results_a, a)) {
    if (!others.contains(unit)) continue;
    std::vector<double>& difference = differences.emplace_back(ColumnMeans(rows));
    std::ranges::transform(difference, ColumnMeans(others.at(unit)), difference.begin(),
                           std::minus());
  }
  return ColumnMeans(differences);
}

// `units` is empty for all. The text names only what was tested.
Contrast CompareScores(const Study& study, const Names& a, const Names& b,
                       const std::set<int>& units = {}, Figures figures = &PooledResult::aucs) {
  if (std::string lack = Lack(study, a, b); !lack.empty()) return {std::move(lack)};
  std::vector<std::string> asked;
  std::vector<std::string> tested;
  for (const int unit : units) {
    asked.push_back(ActionUnitCode(unit));
    const std::vector<double> own =
        Differences(study.results, With(a), study.results, With(b), figures, {unit});
    if (!own.empty() && !std::isnan(own.front())) tested.push_back(asked.back());
  }
  if (!units.empty() && tested.empty())
    return {"the study has no results for " + Listed(asked, "or")};
  return Summarise(fmt::format("Mean {}{} with {}, minus that with {}",
                               figures == &PooledResult::aucs ? "AUC" : "F1",
                               tested.empty() ? "" : " of " + Listed(tested),
                               Listed(Members(a, &study)), Listed(Members(b, &study))),
                   Differences(study.results, With(a), study.results, With(b), figures, units));
}

Contrast CompareWinners(const Study& study) {
  const auto is_tested = [](const PooledResult& pooled) {
    return !std::isnan(pooled.aucs.front());
  };
  if (std::ranges::count_if(study.winners, is_tested) < 2 ||
      study.results.size() == study.winners.size())
    return {"it takes results for two AUs and two methods"};
  const Side any = [](const Approach& /*approach*/) { return true; };
  return Summarise(
      "Mean AUC with each AU's own best method, minus that with the one best method for all",
      Differences(study.winners, any, study.overall_winners, any, &PooledResult::aucs, {}));
}

// Whether each of `slower` takes longer to fit than each of `faster`. Fitting time has no subjects
// to resample, so the pairs of AU and features are resampled.
Contrast CompareTimes(const Study& study, const Names& slower, const Names& faster) {
  // Less than either is within what the same fit varies by from run to run.
  constexpr double kLeastSeconds = 0.1;
  constexpr double kLeastShare = 0.1;
  if (std::string lack = Lack(study, slower, faster); !lack.empty()) return {std::move(lack)};
  std::map<std::pair<int, std::string>, std::pair<double, double>> extremes;
  for (const PooledResult& pooled : study.results) {
    auto& [least_slow, most_fast] =
        extremes.try_emplace({pooled.approach.unit, pooled.approach.features}, NAN, NAN)
            .first->second;
    const double seconds = pooled.MeanOf(&SplitResult::reduction_seconds);
    if (With(slower)(pooled.approach)) least_slow = std::fmin(least_slow, seconds);
    if (With(faster)(pooled.approach)) most_fast = std::fmax(most_fast, seconds);
  }
  std::vector<double> gaps;
  std::vector<double> shorter;
  for (const auto& [pair, seconds] : extremes) {
    gaps.push_back(seconds.first - seconds.second);
    shorter.push_back(std::fmin(seconds.first, seconds.second));
  }
  std::vector<double> means = {Mean(gaps)};
  cv::RNG rng = MakeRng(study.plan.recipe.seed(), gaps.size());
  std::vector<double> drawn(gaps.size());
  while (means.size() <= Bootstrap::kResamples) {
    for (double& gap : drawn) gap = gaps[rng.uniform(0, static_cast<int>(gaps.size()))];
    means.push_back(Mean(drawn));
  }
  const auto extreme = [&](const Names& side, const char* which) {
    const std::vector<std::string> members = Members(side, &study);
    return members.size() == 1 ? members.front()
                               : fmt::format("the {} of {}", which, Listed(members));
  };
  Contrast contrast = Summarise(fmt::format("Seconds that {} takes longer to fit than {}",
                                            extreme(slower, "fastest"), extreme(faster, "slowest")),
                                means);
  contrast.margin = std::fmax(kLeastSeconds, kLeastShare * Mean(shorter));
  return contrast;
}

}  // namespace

std::string_view Finding::Verdict() const {
  size_t tested = 0;
  size_t above = 0;
  for (const Contrast& contrast : contrasts) {
    if (contrast.interval.high < contrast.least - contrast.margin) return "does not hold";
    tested += std::isnan(contrast.difference) ? 0 : 1;
    above += contrast.interval.low > contrast.least + contrast.margin ? 1 : 0;
  }
  if (tested == 0) return "not tested";
  if (above < tested) return "inconclusive";
  return tested == contrasts.size() ? "holds" : "holds in the part tested";
}

std::vector<Finding> JudgeFindings(const Study& study) {
  const Names supervised = {"lda", "kda", "lsda"};
  const Names unsupervised = {"pca", "kpca", "lle", "lpp"};
  Contrast supervision = CompareScores(study, supervised, unsupervised);
  supervision.least = 0.03;
  return {
      {"SIFT beats Gabor, across AUs and reductions", {CompareScores(study, {"sift"}, {"gabor"})}},
      {"A reduction usually beats no reduction",
       {CompareScores(study, {"pca", "kpca", "lle", "lpp", "lda", "kda", "lsda"}, {"none"})}},
      {"No method wins for every AU, so the best choice is per AU", {CompareWinners(study)}},
      {"PCA and LDA usually beat KPCA and KDA",
       {CompareScores(study, {"pca"}, {"kpca"}), CompareScores(study, {"lda"}, {"kda"})}},
      {"LLE does badly on unseen subjects; LPP does not",
       {CompareScores(study, {"pca"}, {"lle"}), CompareScores(study, {"lpp"}, {"lle"})}},
      {"Supervised methods add 3 to 6 points of AUC and up to 8 of F1",
       {supervision, CompareScores(study, supervised, unsupervised, {}, &PooledResult::f1s)}},
      {"Linear methods suit the brow raisers; LPP suits frequent AUs of the lower face",
       {CompareScores(study, {"pca", "lpp", "lda", "lsda"}, {"kpca", "lle", "kda"}, {1, 2}),
        CompareScores(study, {"lpp"}, {"pca", "kpca", "lle", "lda", "kda", "lsda"}, {12, 14})}},
      {"PCA and LDA are the most efficient, and KDA the least",
       {CompareTimes(study, {"kpca", "lle", "lpp", "kda", "lsda"}, {"pca", "lda"}),
        CompareTimes(study, {"kda"}, {"pca", "kpca", "lle", "lpp", "lda", "lsda"})}},
  };
}

}  // namespace mien

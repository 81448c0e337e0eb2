#include <fmt/format.h>
#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "common/csv_row.h"
#include "common/page.h"
#include "trainer/study/findings.h"
#include "trainer/study/outputs.h"

namespace mien {

const char* StudyScript();

namespace {

nlohmann::json WithInterval(const std::vector<double>& values) {
  const Interval interval = ResampledInterval(values);
  return {values.front(), interval.low, interval.high};
}

nlohmann::json PooledResultData(const Study& study, const PooledResult& pooled) {
  const Approach& approach = pooled.approach;
  const SplitResult& best = pooled.Best();
  nlohmann::json roc = nlohmann::json::array();
  for (const auto& [x, y] : pooled.outcomes.Roc(60)) roc.push_back({Rounded(x, 3), Rounded(y, 3)});
  nlohmann::json view = nlohmann::json::array();
  for (const auto& [x, y, label] : best.facts.view)
    view.push_back({Rounded(x, 4), Rounded(y, 4), label});
  return {{"au", ActionUnitCode(approach.unit)},
          {"name", ActionUnitName(approach.unit)},
          {"features", approach.features},
          {"reduction", Name(approach.reduction)},
          {"auc", WithInterval(pooled.aucs)},
          {"f1", WithInterval(pooled.f1s)},
          {"positives", pooled.outcomes.positives()},
          {"winner", Recommend(study, approach.unit, false) == &pooled},
          {"dims", best.facts.dims},
          {"seconds", pooled.MeanOf(&SplitResult::reduction_seconds)},
          {"bytes", best.facts.bytes},
          {"microseconds", best.facts.serving_microseconds},
          {"sampled", std::ranges::any_of(pooled.splits, &SplitResult::sampled)},
          {"failure", best.failure},
          {"roc", roc},
          {"view", view}};
}

nlohmann::json FindingData(const Finding& finding) {
  nlohmann::json contrasts;
  for (const Contrast& contrast : finding.contrasts) {
    contrasts.push_back(
        {{"text", contrast.text},
         {"least", contrast.least},
         {"margin", contrast.margin},
         {"difference", {contrast.difference, contrast.interval.low, contrast.interval.high}}});
  }
  return {{"claim", finding.claim}, {"verdict", finding.Verdict()}, {"contrasts", contrasts}};
}

}  // namespace

std::string SeenFacesWarning(const Dataset& dataset) {
  if (dataset.CountSeen() == 0) return "";
  return fmt::format(
      "The network behind the learned features was trained on {} of these faces, so their scores "
      "are flattered.",
      dataset.CountSeen());
}

std::string ReportPage(const Dataset& dataset, const Study& study) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  nlohmann::json data = {{"manifest", dataset.manifest.path.filename().string()},
                         {"rows", dataset.manifest.rows.size()},
                         {"skipped", dataset.skipped.count()},
                         {"warning", SeenFacesWarning(dataset)},
                         {"subjects", dataset.manifest.subjects.size()},
                         {"splits", study.splits.size()},
                         {"training", study.splits.front().train.size()},
                         {"tested", study.splits.front().test.size()},
                         {"innerFolds", study.plan.recipe.folds()},
                         {"peakMebibytes", usage.ru_maxrss / 1024}};
  for (const PooledResult& pooled : study.results)
    data["results"].push_back(PooledResultData(study, pooled));
  for (const Finding& finding : JudgeFindings(study))
    data["findings"].push_back(FindingData(finding));
  return MakePage("Dimensionality reduction for AU detection", data, StudyScript());
}

}  // namespace mien

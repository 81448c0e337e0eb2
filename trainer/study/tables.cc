#include "common/csv_row.h"
#include "core/base/error.h"
#include "trainer/study/outputs.h"

namespace mien {
namespace {

std::string SettingsText(const Study& study, const SplitResult& result) {
  const recipe::Method& method = study.plan.candidates[result.candidate].method;
  std::string text = fmt::format("c={}", result.c);
  if (method.has_dims()) text += fmt::format(" dims={}", method.dims());
  if (method.has_neighbours()) text += fmt::format(" neighbours={}", method.neighbours());
  if (method.has_shrinkage()) text += fmt::format(" shrinkage={}", method.shrinkage());
  return text;
}

void WritePooledResult(const Study& study, const PooledResult& pooled, std::string& table) {
  const Approach& approach = pooled.approach;
  CsvRow row(table);
  row.Text(ActionUnitCode(approach.unit)).Text(approach.features).Text(Name(approach.reduction));
  for (const std::vector<double>* values : {&pooled.aucs, &pooled.f1s}) {
    const Interval interval = ResampledInterval(*values);
    row.Number(values->front(), 4).Number(interval.low, 4).Number(interval.high, 4);
  }
  const auto fact = [&](double ModelFacts::* field) {
    return pooled.MeanOf([field](const SplitResult& result) { return result.facts.*field; });
  };
  row.Integer(pooled.outcomes.positives()).Integer(pooled.outcomes.negatives());
  row.Number(pooled.MeanOf(&SplitResult::inner_auc), 4);
  row.Integer(Recommend(study, approach.unit, false) == &pooled ? 1 : 0);
  row.Number(fact(&ModelFacts::dims), 0);
  row.Number(pooled.MeanOf(&SplitResult::reduction_seconds), 3);
  row.Number(pooled.MeanOf(&SplitResult::classifier_seconds), 3);
  row.Number(fact(&ModelFacts::bytes), 0).Number(fact(&ModelFacts::serving_microseconds), 1);
  row.Integer(std::ranges::any_of(pooled.splits, &SplitResult::sampled) ? 1 : 0);
  row.Text(pooled.Best().failure.empty() ? SettingsText(study, pooled.Best()) : "");
  row.Text(std::ranges::max(pooled.splits, {}, &SplitResult::failure).failure);
}

}  // namespace

std::string ResultsTable(const Study& study) {
  std::string table;
  CsvRow(table).Names(
      "au,features,reduction,auc,auc_low,auc_high,f1,f1_low,f1_high,positives,negatives,inner_auc,"
      "winner,dims,reduction_seconds,classifier_seconds,memory_bytes,serving_microseconds,sampled,"
      "settings,failure");
  for (const PooledResult& pooled : study.results) WritePooledResult(study, pooled, table);
  return table;
}

void WritePredictions(const Dataset& dataset, const Study& study, const Path& path) {
  PendingFile file(path);
  const size_t rivals = study.results.size() / study.winners.size();
  std::string text;
  {
    CsvRow header(text);
    header.Names("line,path,frame,subject,split,au,present");
    for (size_t i = 0; i < rivals; ++i) header.Text(study.results[i].approach.Label());
  }
  for (size_t first = 0; first < study.results.size(); first += rivals) {
    const int unit = study.results[first].approach.unit;
    for (size_t split = 0; split < study.splits.size(); ++split) {
      const std::vector<int>& test = study.splits[split].test;
      for (size_t i = 0; i < test.size(); ++i) {
        const Manifest::Row& source = dataset.RowOf(test[i]);
        const int present = dataset.manifest.units.at(unit).present[dataset.samples[test[i]].row];
        CsvRow row(text);
        row.Integer(static_cast<int64_t>(source.line)).Text(source.path.string());
        row.Number(source.frame > 0 ? source.frame : double{NAN}, 0)
            .Text(dataset.manifest.subjects[source.subject]);
        row.Integer(static_cast<int64_t>(split) + 1).Text(ActionUnitCode(unit));
        row.Number(present == kUnknown ? double{NAN} : present, 0);
        for (const PooledResult& pooled : std::span(study.results).subspan(first, rivals)) {
          const SplitResult& result = pooled.splits[split];
          row.Number(result.failure.empty() ? ToProbability(result.log_odds[i]) : NAN, 7);
        }
      }
      file.Write(std::exchange(text, {}));
    }
  }
  file.Commit();
}

const PooledResult* Recommend(const Study& study, int unit, bool must_fold) {
  const PooledResult* best = nullptr;
  double best_auc = -1;
  for (const PooledResult& pooled : study.results) {
    if (pooled.approach.unit != unit || (must_fold && !Folds(pooled.approach.reduction))) continue;
    if (const double auc = pooled.MeanOf(&SplitResult::inner_auc); auc > best_auc) {
      best_auc = auc;
      best = &pooled;
    }
  }
  return best;
}

std::string WinnersRecipe(const Study& study, bool must_fold) {
  recipe::Recipe recipe = study.plan.recipe;
  recipe.clear_action_unit();
  recipe.clear_method();
  recipe.clear_folds();
  recipe.set_store_folded(must_fold);
  for (const PooledResult& winner : study.winners) {
    const PooledResult* best = Recommend(study, winner.approach.unit, must_fold);
    if (best == nullptr) continue;
    recipe::ActionUnit& unit = *recipe.add_action_unit();
    unit.set_number(winner.approach.unit);
    *unit.mutable_method() = study.plan.candidates[best->Best().candidate].method;
  }
  const bool own = study.results.front().approach.features == kOwnFeatures;
  return (own ? "# Chosen on a table of features. `mien-train fit` reads pictures, and will use "
                "SIFT.\n"
              : "") +
         RecipeText(recipe);
}

}  // namespace mien

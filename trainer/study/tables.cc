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

void WriteStanding(const Study& study, const Standing& standing, std::string& table) {
  const Contender& contender = standing.contender;
  CsvRow row(table);
  row.Text(ActionUnitCode(contender.unit)).Text(contender.features).Text(Name(contender.reduction));
  for (const std::vector<double>* values : {&standing.aucs, &standing.f1s}) {
    const Interval interval = ResampledInterval(*values);
    row.Number(values->front(), 4).Number(interval.low, 4).Number(interval.high, 4);
  }
  const auto fact = [&](double ModelFacts::* field) {
    return standing.MeanOf([field](const SplitResult& result) { return result.facts.*field; });
  };
  row.Integer(standing.outcomes.positives()).Integer(standing.outcomes.negatives());
  row.Number(standing.MeanOf(&SplitResult::inner_auc), 4);
  row.Integer(Recommend(study, contender.unit, false) == &standing ? 1 : 0);
  row.Number(fact(&ModelFacts::dims), 0);
  row.Number(standing.MeanOf(&SplitResult::reduction_seconds), 3);
  row.Number(standing.MeanOf(&SplitResult::classifier_seconds), 3);
  row.Number(fact(&ModelFacts::bytes), 0).Number(fact(&ModelFacts::serving_microseconds), 1);
  row.Integer(std::ranges::any_of(standing.splits, &SplitResult::sampled) ? 1 : 0);
  row.Text(standing.Best().failure.empty() ? SettingsText(study, standing.Best()) : "");
  row.Text(std::ranges::max(standing.splits, {}, &SplitResult::failure).failure);
}

}  // namespace

std::string ResultsTable(const Study& study) {
  std::string table;
  CsvRow(table).Names(
      "au,features,reduction,auc,auc_low,auc_high,f1,f1_low,f1_high,positives,negatives,inner_auc,"
      "winner,dims,reduction_seconds,classifier_seconds,memory_bytes,serving_microseconds,sampled,"
      "settings,failure");
  for (const Standing& standing : study.standings) WriteStanding(study, standing, table);
  return table;
}

void WritePredictions(const Dataset& dataset, const Study& study, const Path& path) {
  PendingFile file(path);
  const size_t rivals = study.standings.size() / study.winners.size();
  std::string text;
  {
    CsvRow header(text);
    header.Names("line,path,frame,subject,split,au,present");
    for (size_t i = 0; i < rivals; ++i) header.Text(study.standings[i].contender.Label());
  }
  for (size_t first = 0; first < study.standings.size(); first += rivals) {
    const int unit = study.standings[first].contender.unit;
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
        for (const Standing& standing : std::span(study.standings).subspan(first, rivals)) {
          const SplitResult& result = standing.splits[split];
          row.Number(result.failure.empty() ? ToProbability(result.log_odds[i]) : NAN, 7);
        }
      }
      file.Write(std::exchange(text, {}));
    }
  }
  file.Commit();
}

const Standing* Recommend(const Study& study, int unit, bool must_fold) {
  const Standing* best = nullptr;
  double best_auc = -1;
  for (const Standing& standing : study.standings) {
    if (standing.contender.unit != unit || (must_fold && !Folds(standing.contender.reduction)))
      continue;
    if (const double auc = standing.MeanOf(&SplitResult::inner_auc); auc > best_auc) {
      best_auc = auc;
      best = &standing;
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
  for (const Standing& winner : study.winners) {
    const Standing* best = Recommend(study, winner.contender.unit, must_fold);
    if (best == nullptr) continue;
    recipe::ActionUnit& unit = *recipe.add_action_unit();
    unit.set_number(winner.contender.unit);
    *unit.mutable_method() = study.plan.candidates[best->Best().candidate].method;
  }
  const bool own = study.standings.front().contender.features == kOwnFeatures;
  return (own ? "# Chosen on a table of features. `mien-train fit` reads pictures, and will use "
                "SIFT.\n"
              : "") +
         RecipeText(recipe);
}

}  // namespace mien

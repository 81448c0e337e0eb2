#include "common/console.h"
#include "common/csv_row.h"
#include "common/program.h"
#include "core/base/error.h"
#include "trainer/cli/training_inputs.h"
#include "trainer/evaluate/score_table.h"
#include "trainer/fit/bundle_training.h"
#include "trainer/reduce/reductions.h"

namespace mien {
namespace {

Predictions OutOfFoldPredictions(const Dataset& dataset, const std::vector<TrainedUnit>& units) {
  Predictions predictions;
  for (const TrainedUnit& trained : units) {
    const Tuning& tuning = trained.tuning;
    auto& results = predictions[tuning.unit.number];
    results.resize(dataset.manifest.rows.size());
    for (size_t i = 0; i < tuning.samples.size(); ++i) {
      results[dataset.samples[tuning.samples[i]].row] =
          tuning.unit.Judge(tuning.log_odds[i], false);
    }
  }
  return predictions;
}

std::string SummaryTable(const std::vector<TrainedUnit>& units) {
  std::string table;
  CsvRow(table).Names("au,positives,negatives,auc,auc_low,auc_high,f1,threshold,c");
  for (const TrainedUnit& trained : units) {
    const ActionUnit& unit = trained.tuning.unit;
    const Accuracy& accuracy = unit.accuracy;
    CsvRow row(table);
    row.Text(ActionUnitCode(unit.number)).Integer(accuracy.positives).Integer(accuracy.negatives);
    for (const float value :
         {accuracy.auc, accuracy.auc_low, accuracy.auc_high, accuracy.f1, unit.on_threshold}) {
      row.Number(value, 4);
    }
    row.Text(fmt::format("{}", trained.candidate.method.c(static_cast<int>(trained.tuning.c))));
  }
  return table;
}

}  // namespace

void RunFit(const FitArguments& arguments) {
  const recipe::Recipe recipe = LoadRecipe(arguments);
  Manifest manifest = ReadManifest(arguments.manifest, {.group_columns = arguments.group_by});
  std::vector<Candidate> candidates;
  for (const int unit : ChooseUnits(recipe, manifest))
    candidates.push_back({unit, MethodFor(recipe, unit)});
  const ExtractionOptions extraction = PlanExtraction(recipe, candidates, arguments.threads);
  Bundle bundle{.faces = LoadFaceModel(arguments),
                .description = recipe.description(),
                .recipe = RecipeText(recipe),
                .features = extraction.layout};
  RefuseToReplace(arguments.output, {arguments.manifest, arguments.recipe});
  RefuseToReplace(arguments.scores, {arguments.manifest, arguments.recipe, arguments.landmarks});
  if (!arguments.scores.empty() &&
      AbsolutePath(arguments.scores) == AbsolutePath(arguments.output)) {
    throw UsageError("--scores would replace the bundle");
  }
  // Opened now, so that a path that cannot be written fails before the training.
  PendingFile output(arguments.output);
  const bool keep = !arguments.cache.empty();
  const Dataset dataset =
      ExtractDataset(std::move(manifest), bundle.faces, extraction,
                     {keep ? arguments.cache : arguments.output.parent_path(), keep});
  const std::vector<TrainedUnit> units = TrainUnits(dataset, recipe, candidates, arguments.threads);

  bool holds_faces = false;
  for (const TrainedUnit& trained : units) {
    bundle.action_units.push_back(trained.tuning.unit);
    bundle.classifiers.push_back(recipe.store_folded() ? trained.classifier.Folded()
                                                       : trained.classifier);
    holds_faces =
        holds_faces || !Folds(static_cast<Reduction>(trained.candidate.method.reduction()));
  }
  output.Write(SerializeBundle(bundle));
  output.Commit();
  if (holds_faces) {
    Say("This bundle holds features of the training faces, which KPCA, KDA and LLE need. Share it "
        "only as you would share those faces.");
  }
  if (!arguments.scores.empty()) {
    WriteFile(
        arguments.scores,
        MakeScoreTable(dataset.manifest, OutOfFoldPredictions(dataset, units), arguments.group_by));
  }
  Print(SummaryTable(units));
  if (dataset.skipped.any_unreadable()) throw SomeInputFailed();
}

}  // namespace mien

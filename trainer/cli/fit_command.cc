#include "common/console.h"
#include "common/csv_row.h"
#include "common/program.h"
#include "core/base/error.h"
#include "trainer/cli/training_inputs.h"
#include "trainer/evaluate/score_table.h"
#include "trainer/fit/adaptation.h"

namespace mien {
namespace {

Predictions OutOfFoldPredictions(const Dataset& dataset, const std::vector<TrainedUnit>& units) {
  Predictions predictions;
  for (const TrainedUnit& trained : units) {
    const Tuning& tuning = trained.judged.tuning;
    auto& results = predictions[tuning.unit.number];
    results.resize(dataset.manifest.rows.size());
    for (size_t i = 0; i < tuning.samples.size(); ++i) {
      results[dataset.samples[tuning.samples[i]].row] =
          tuning.unit.Judge(tuning.log_odds[i], false);
    }
  }
  return predictions;
}

std::string SummaryTable(const std::vector<TrainedUnit>& units, bool adapted) {
  std::string table;
  CsvRow(table).Names(fmt::format("au,positives,negatives,auc,auc_low,auc_high,f1,threshold,c{}",
                                  adapted ? ",start_auc,start_f1,classifier" : ""));
  for (const TrainedUnit& trained : units) {
    const Tuning& tuning = trained.judged.tuning;
    const Accuracy& accuracy = trained.accuracy;
    CsvRow row(table);
    row.Text(ActionUnitCode(tuning.unit.number));
    row.Integer(accuracy.positives).Integer(accuracy.negatives);
    for (const float value : {accuracy.auc, accuracy.auc_low, accuracy.auc_high, accuracy.f1,
                              tuning.unit.on_threshold}) {
      row.Number(value, 4);
    }
    row.Text(fmt::format("{}", trained.candidate.method.c(static_cast<int>(tuning.c))));
    if (!adapted) continue;
    row.Number(trained.start ? trained.start->Auc() : NAN, 4);
    row.Number(trained.start ? trained.start->F1() : NAN, 4).Text(trained.origin);
  }
  return table;
}

// The start's AUs, with those that were trained in their places.
void FillBundle(const std::optional<Bundle>& start, const std::vector<TrainedUnit>& units,
                bool folded, Bundle& bundle) {
  std::map<int, std::pair<ActionUnit, Classifier>> all;
  if (start) {
    const std::vector<Classifier> widened = Widened(*start);
    for (size_t i = 0; i < widened.size(); ++i)
      all[start->action_units[i].number] = {start->action_units[i], widened[i]};
  }
  for (const TrainedUnit& trained : units) {
    if (trained.origin == kKept) continue;
    const Classifier& classifier = trained.judged.classifier;
    auto& entry = all[trained.candidate.unit] = {trained.judged.tuning.unit,
                                                 folded ? classifier.Folded() : classifier};
    entry.first.accuracy = trained.accuracy;
  }
  for (auto& [number, entry] : all) {
    bundle.action_units.push_back(std::move(entry.first));
    bundle.classifiers.push_back(std::move(entry.second));
  }
  ShareSelections(bundle.classifiers);
}

bool HoldsFaces(const Classifier& classifier) {
  for (const Projection* at = classifier.projection.get(); at != nullptr; at = at->input.get()) {
    if (std::holds_alternative<KernelMap>(at->step) ||
        std::holds_alternative<NeighbourMap>(at->step))
      return true;
  }
  return false;
}

}  // namespace

void RunFit(const FitArguments& arguments) {
  recipe::Recipe recipe = LoadRecipe(arguments);
  const Path start_path = arguments.from.empty() ? Path() : FindModelFile(arguments.from);
  std::optional<Bundle> start;
  if (!start_path.empty()) {
    start = ReadBundle(start_path);
    SetAdaptingDefaults(recipe);
    if (!recipe.has_description())
      recipe.set_description(fmt::format("Adapted from the model {}", start->checksum));
  }
  Manifest manifest = ReadManifest(arguments.manifest, {.group_columns = arguments.group_by});
  std::vector<Candidate> candidates;
  for (const int unit : ChooseUnits(recipe, manifest))
    candidates.push_back({unit, MethodFor(recipe, unit)});
  const ExtractionOptions extraction = PlanExtraction(recipe, candidates, arguments.threads,
                                                      start ? start->features : FeatureLayout());
  Bundle bundle{.faces = start ? start->faces : LoadFaceModel(arguments),
                .description = recipe.description(),
                .recipe = RecipeText(recipe),
                .features = extraction.layout};
  // Opened now, so that a path that cannot be written fails before the training.
  const std::vector<Path> inputs = {arguments.manifest, arguments.recipe, arguments.landmarks,
                                    start_path};
  PendingFile output = OpenOutput(arguments.output, inputs, arguments.force);
  if (!arguments.scores.empty()) {
    if (std::filesystem::weakly_canonical(AbsolutePath(arguments.scores)) ==
        std::filesystem::weakly_canonical(AbsolutePath(arguments.output))) {
      throw UsageError("--scores would replace the bundle");
    }
    InputFiles(inputs).CheckOutput(arguments.scores, arguments.force);
  }
  const bool keep = !arguments.cache.empty();
  const Dataset dataset =
      ExtractDataset(std::move(manifest), bundle.faces, extraction,
                     {keep ? arguments.cache : arguments.output.parent_path(), keep});
  const std::vector<TrainedUnit> units = TrainUnits(dataset, bundle.features, recipe, candidates,
                                                    start ? &*start : nullptr, arguments.threads);
  FillBundle(start, units, recipe.store_folded(), bundle);
  output.Write(SerializeBundle(bundle));
  output.Commit();
  if (std::ranges::any_of(bundle.classifiers, HoldsFaces)) {
    Say("This bundle holds features of the training faces, which KPCA, KDA and LLE need. Share it "
        "only as you would share those faces.");
  }
  if (!arguments.scores.empty()) {
    WriteFile(
        arguments.scores,
        MakeScoreTable(dataset.manifest, OutOfFoldPredictions(dataset, units), arguments.group_by));
  }
  Print(SummaryTable(units, start.has_value()));
  if (dataset.skipped.any_unreadable()) throw SomeInputFailed();
}

}  // namespace mien

#include "common/console.h"
#include "common/program.h"
#include "core/base/error.h"
#include "trainer/cli/training_inputs.h"
#include "trainer/learn/sampling.h"
#include "trainer/study/findings.h"
#include "trainer/study/outputs.h"

namespace mien {
namespace {

std::vector<Reduction> ChooseReductions(const std::vector<std::string>& names) {
  if (names.empty()) return AllReductions();
  std::set<Reduction> chosen;
  for (const std::string& name : names) chosen.insert(ParseReduction(name));
  return {chosen.begin(), chosen.end()};
}

std::vector<Split> ChooseSplits(const StudyArguments& arguments, const Dataset& dataset,
                                uint64_t seed) {
  if (!arguments.fold_column.empty()) return ColumnFolds(dataset);
  const size_t folds = arguments.leave_one_out ? dataset.manifest.subjects.size() : arguments.folds;
  if (folds > 0) return SubjectFolds(dataset, Sequence(dataset.samples.size()), folds, seed);
  return {HoldOutSubjects(dataset, arguments.test_share, seed)};
}

}  // namespace

void RunStudyCommand(const StudyArguments& arguments) {
  const bool own = !arguments.features.empty();
  const std::vector<Reduction> reductions = ChooseReductions(arguments.reductions);
  const recipe::Recipe recipe = LoadRecipe(arguments);
  ManifestOptions columns{.needs_pictures = !own};
  if (!arguments.fold_column.empty()) columns.group_columns = {arguments.fold_column};
  Manifest manifest = ReadManifest(arguments.manifest, columns);
  std::vector<std::string> feature_sets;
  for (const std::string& name :
       own ? std::vector<std::string>{kOwnFeatures} : arguments.feature_sets) {
    if (std::ranges::count(feature_sets, name) == 0) feature_sets.push_back(name);
  }
  StudyPlan plan = PlanStudy(recipe, ChooseUnits(recipe, manifest), feature_sets, reductions);

  const StoreOptions store{arguments.cache.empty() ? arguments.output / "cache" : arguments.cache,
                           true};
  const Dataset dataset =
      own ? ReadOwnFeatures(std::move(manifest), arguments.features, columns, store)
          : ExtractDataset(std::move(manifest), LoadFaceModel(arguments),
                           PlanExtraction(plan.recipe, plan.candidates, arguments.threads), store);
  for (Candidate& candidate : plan.candidates) {
    if (own) candidate.selection = dataset.AllFeatures();
  }
  const Study study =
      RunStudy(dataset, std::move(plan), ChooseSplits(arguments, dataset, recipe.seed()),
               store.folder, arguments.threads);

  WriteFile(arguments.output / "results.csv", ResultsTable(study));
  WritePredictions(dataset, study, arguments.output / "predictions.csv");
  WriteFile(arguments.output / "winners.recipe", WinnersRecipe(study, false));
  WriteFile(arguments.output / "winners_folded.recipe", WinnersRecipe(study, true));
  WriteFile(arguments.output / "report.html", ReportPage(dataset, study));
  for (const PooledResult& pooled : study.results) {
    if (const std::string& failure = pooled.Best().failure; !failure.empty()) {
      Say(fmt::format("{} {} was not fitted: {}", ActionUnitCode(pooled.approach.unit),
                      pooled.approach.Label(), failure));
    }
  }
  for (const Finding& finding : JudgeFindings(study))
    Print(fmt::format("{}: {}\n", finding.claim, finding.Verdict()));
  if (const std::string warning = SeenFacesWarning(dataset); !warning.empty()) Say(warning);
  Say(fmt::format("The report is {}", (arguments.output / "report.html").string()));
  if (dataset.skipped.any_unreadable()) throw SomeInputFailed();
}

}  // namespace mien

#include "common/console.h"
#include "common/program.h"
#include "core/base/error.h"
#include "trainer/cli/commands.h"
#include "trainer/evaluate/score_table.h"

namespace mien {

void RunEvaluate(const EvaluateArguments& arguments) {
  const std::set<int> units = ParseActionUnits(arguments.units);
  const Model::Handle model = Model::Read(FindModelFile(arguments.model));
  Manifest manifest = ReadManifest(arguments.manifest, {.group_columns = arguments.group_by});
  for (const int unit : units) {
    if (!manifest.units.contains(unit) ||
        std::ranges::count(model->action_units(), unit, &ActionUnit::number) == 0) {
      throw Error("{} is not in both the model and the manifest", ActionUnitCode(unit));
    }
  }
  std::erase_if(manifest.units,
                [&](const auto& entry) { return !units.empty() && !units.contains(entry.first); });
  SkippedRows skipped(manifest.rows.size());
  const Predictions predictions =
      Predict(model, manifest, arguments.as_video, arguments.threads, skipped);
  skipped.Report(manifest);
  Print(MakeScoreTable(manifest, predictions, arguments.group_by));
  if (skipped.any_unreadable()) throw SomeInputFailed();
}

}  // namespace mien

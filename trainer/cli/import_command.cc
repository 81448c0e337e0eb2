#include "common/console.h"
#include "common/program.h"
#include "core/base/error.h"
#include "core/media/jpeg.h"
#include "core/model/action_unit.h"
#include "trainer/cli/commands.h"
#include "trainer/import/contact_sheet.h"
#include "trainer/import/imported_set.h"

namespace mien {

void RunImport(const ImportArguments& arguments) {
  if (!arguments.force && std::filesystem::exists(arguments.output)) {
    throw Error("{} exists; --force replaces it", arguments.output.string());
  }
  const ImportedSet set = ImportSet(arguments.format, arguments.folder);
  WriteFile(arguments.output,
            set.ToManifest(std::filesystem::absolute(arguments.output).parent_path()));

  // Read back, so that the summary shows what training will see.
  const Manifest manifest = ReadManifest(arguments.output);
  std::string summary =
      fmt::format("{} subjects, {} frames, {} unmatched\n", manifest.subjects.size(),
                  manifest.rows.size(), set.unmatched.size());
  for (const auto& [unit, labels] : manifest.units) {
    summary +=
        fmt::format("{}: {} positives, {} negatives\n", ActionUnitCode(unit),
                    std::ranges::count(labels.present, 1), std::ranges::count(labels.present, 0));
  }
  for (const std::string& decision : set.decisions) summary += decision + "\n";
  Print(summary);
  for (const std::string& problem : set.unmatched) Say("unmatched: " + problem);

  SkippedRows skipped(manifest.rows.size());
  const Path sheet = Path(arguments.output).replace_extension(".onsets.jpg");
  WriteFile(sheet, EncodeJpeg(DrawOnsets(manifest, AvailableCores(), skipped), 90));
  Say(fmt::format("Check the labels against {}", sheet.string()));
  if (skipped.any_unreadable()) {
    skipped.Report(manifest);
    throw SomeInputFailed();
  }
}

}  // namespace mien

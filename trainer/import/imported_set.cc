#include "trainer/import/imported_set.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "common/csv_row.h"
#include "core/model/action_unit.h"

namespace mien {

std::string ImportedSet::ToManifest(const Path& folder) const {
  std::set<int> units;
  for (const Row& row : rows) {
    for (const auto& [unit, label] : row.labels) units.insert(unit);
  }
  std::string text;
  {
    CsvRow header(text);
    header.Names("path,frame,subject");
    for (const int unit : units) {
      if (has_presence) header.Text(ActionUnitCode(unit) + "_c");
      if (has_intensity) header.Text(ActionUnitCode(unit) + "_r");
    }
  }
  const Path base = std::filesystem::weakly_canonical(folder);
  for (const Row& source : rows) {
    CsvRow row(text);
    row.Text(source.path.lexically_relative(base).string());
    row.Number(source.frame > 0 ? source.frame : double{NAN}, 0).Text(source.subject);
    for (const int unit : units) {
      const auto listed = std::ranges::find(source.labels, unit, &std::pair<int, Label>::first);
      const Label& label = listed == source.labels.end() ? unlisted : listed->second;
      if (has_presence) row.Number(label.present, 0);
      if (has_intensity) row.Number(label.intensity, 0);
    }
  }
  return text;
}

}  // namespace mien

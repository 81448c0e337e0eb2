#include <set>

#include "common/progress.h"
#include "core/base/error.h"
#include "core/base/sha256.h"
#include "core/demux/demuxer.h"
#include "trainer/data/dataset.h"
#include "trainer/data/number_columns.h"

namespace mien {
namespace {

using RowPlace = std::pair<std::string, int>;

// Relative to its own table, so that the two tables need not be in one folder.
RowPlace PlaceOf(const Path& table, const Path& file, int frame) {
  const Path folder = table.parent_path().lexically_normal();
  return {file.lexically_proximate(folder).string(), IsPictureName(file) ? 0 : frame};
}

}  // namespace

Dataset ReadOwnFeatures(Manifest manifest, const Path& table, const ManifestOptions& columns,
                        const StoreOptions& store) {
  CsvReader reader(table);
  std::set<std::string> others = {"path", "frame", "subject", "face_x", "face_y"};
  for (const std::string& name : columns.group_columns) others.insert(PlainName(name));
  const NumberColumns numbers(reader, [&](const std::string& name) {
    return others.contains(name) || ParseLabelColumn(name).has_value();
  });
  const std::optional<size_t> path =
      manifest.rows.front().path.empty() ? std::nullopt : reader.FindColumn("path");
  const std::optional<size_t> frame = reader.FindColumn("frame");

  const size_t rows = manifest.rows.size();
  std::string identity =
      fmt::format("{} {}", Sha256OfFile(table), fmt::join(numbers.indices(), " "));
  Dataset dataset{std::move(manifest), SkippedRows(rows),
                  store.Open(identity, std::ssize(numbers.indices()))};
  std::map<RowPlace, int64_t> records;
  Progress progress("features", static_cast<double>(rows));
  for (int index = 0; index == 0 || reader.Next(); ++index) {
    const std::string key = Sha256(std::to_string(index));
    std::optional<FeatureStore::Record> record = dataset.store->Find(key);
    if (!record) {
      std::vector<float> values;
      numbers.Read(reader, values);
      record = dataset.store->Add(key, 0, values);
    }
    const double number = frame ? std::clamp(reader.Number(*frame).value_or(0), 0.0, 2e9) : 0;
    const RowPlace place = path ? PlaceOf(table, reader.FilePath(*path), static_cast<int>(number))
                                : RowPlace("", index);
    if (!records.emplace(place, record->index).second) {
      reader.Fail("an earlier row has the same path and frame");
    }
    progress.Advance();
  }
  if (!path && records.size() != rows) {
    throw Error(
        "{} has {} rows and the manifest {}; without a path column they must match one to one",
        table.string(), records.size(), rows);
  }

  for (int index = 0; index < static_cast<int>(rows); ++index) {
    const Manifest::Row& row = dataset.manifest.rows[index];
    const auto record = records.find(path ? PlaceOf(dataset.manifest.path, row.path, row.frame)
                                          : RowPlace("", index));
    if (record == records.end()) {
      dataset.skipped.NoteUnreadable(index, "the feature table has no row for it");
    } else {
      dataset.samples.push_back({.row = index, .record = record->second});
      identity += fmt::format(" {}:{}", index, record->second);
    }
  }
  dataset.fingerprint = Sha256(identity);
  dataset.skipped.Report(dataset.manifest);
  if (dataset.samples.empty()) throw Error("no path of the manifest is in {}", table.string());
  return dataset;
}

}  // namespace mien

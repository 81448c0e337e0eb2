#include "trainer/data/manifest.h"

#include <algorithm>
#include <cmath>

#include "common/csv_reader.h"
#include "core/base/error.h"
#include "core/demux/demuxer.h"
#include "core/model/action_unit.h"

namespace mien {
namespace {

std::map<LabelColumn, size_t> FindLabelColumns(const CsvReader& reader) {
  std::map<LabelColumn, size_t> columns;
  for (size_t i = 0; i < reader.header().size(); ++i) {
    const std::optional<LabelColumn> label = ParseLabelColumn(reader.header()[i]);
    if (!label) continue;
    if (const auto [first, is_new] = columns.emplace(*label, i); !is_new) {
      reader.Fail(fmt::format(R"("{}" and "{}" are the same label)", reader.header()[first->second],
                              reader.header()[i]));
    }
  }
  if (columns.empty()) reader.Fail("there is no label column, such as AU12_c or AU12_r");
  return columns;
}

int ReadPresence(const CsvReader& reader, size_t column) {
  const std::string word = PlainName(reader.Text(column));
  if (word == "true" || word == "yes") return 1;
  if (word == "false" || word == "no") return 0;
  const std::optional<double> value = reader.Number(column);
  if (!value) return kUnknown;
  if (*value != 0 && *value != 1) {
    reader.FailCell(column, "0, 1 or empty; intensities go in a column that ends in _r");
  }
  return static_cast<int>(*value);
}

void ReadLabels(const CsvReader& reader, const std::map<LabelColumn, size_t>& columns,
                std::map<int, UnitLabels>& units) {
  constexpr float kPresentFrom = 2;
  for (const auto& [label, column] : columns) {
    UnitLabels& unit = units[label.unit];
    if (!label.intensity) {
      unit.present.push_back(ReadPresence(reader, column));
      continue;
    }
    const auto value = static_cast<float>(reader.Number(column).value_or(NAN));
    if (value < 0 || value > 5) reader.FailCell(column, "from 0 to 5, or empty");
    unit.intensity.push_back(value);
    if (!columns.contains({label.unit, false})) {
      unit.present.push_back(std::isnan(value) ? kUnknown
                                               : static_cast<int>(value >= kPresentFrom));
    }
  }
}

// The columns that say where a row's face is.
struct PlaceColumns {
  void Read(const CsvReader& reader, Manifest::Row& row) const {
    const auto number = [&](std::optional<size_t> column) {
      return column ? reader.Number(*column) : std::nullopt;
    };
    if (path) row.path = reader.FilePath(*path);
    if (const std::optional<double> value = number(frame); value && !IsPictureName(row.path)) {
      if (*value < 1 || *value > 1e9 || *value != std::floor(*value)) {
        reader.Fail(fmt::format("frame is {}, but must be a whole number, counted from 1", *value));
      }
      row.frame = static_cast<int>(*value);
    }
    const std::optional<double> x = number(face_x);
    const std::optional<double> y = number(face_y);
    if (x.has_value() != y.has_value()) reader.Fail("give both face_x and face_y, or neither");
    if (x && y) row.face = cv::Point2d(*x, *y);
  }

  std::optional<size_t> path;
  std::optional<size_t> frame;
  std::optional<size_t> face_x;
  std::optional<size_t> face_y;
};

}  // namespace

std::optional<LabelColumn> ParseLabelColumn(std::string_view name) {
  std::string plain = PlainName(name);
  const bool intensity = plain.ends_with("_r");
  if (intensity || plain.ends_with("_c")) plain.resize(plain.size() - 2);
  const std::optional<int> unit = plain.starts_with("au") ? ParseActionUnit(plain) : std::nullopt;
  if (!unit) return std::nullopt;
  return LabelColumn{*unit, intensity};
}

Manifest ReadManifest(const Path& path, const ManifestOptions& options) {
  CsvReader reader(path, options.needs_pictures ? "path" : "subject");
  const size_t subject = reader.Column("subject");
  const PlaceColumns place{reader.FindColumn("path"), reader.FindColumn("frame"),
                           reader.FindColumn("face_x"), reader.FindColumn("face_y")};
  const std::map<LabelColumn, size_t> labels = FindLabelColumns(reader);
  std::vector<size_t> groups(options.group_columns.size());
  std::ranges::transform(options.group_columns, groups.begin(),
                         [&](const std::string& name) { return reader.Column(name); });

  Manifest manifest{.path = path};
  std::map<std::string, int> subjects;
  while (reader.Next()) {
    Manifest::Row& row = manifest.rows.emplace_back();
    row.line = reader.line();
    place.Read(reader, row);
    if (options.needs_pictures && row.frame == 0 && IsVideoName(row.path)) {
      reader.Fail("a row that points into a video needs a frame");
    }
    const std::string& name = reader.Text(subject);
    if (IsMissingValue(name)) reader.FailCell(subject, "a name for the person");
    const auto [known, is_new] = subjects.emplace(name, subjects.size());
    if (is_new) manifest.subjects.push_back(name);
    row.subject = known->second;
    for (const size_t column : groups) row.groups.push_back(reader.Text(column));
    ReadLabels(reader, labels, manifest.units);
  }
  if (manifest.rows.empty()) throw Error("{} has no rows below its header", path.string());
  return manifest;
}

}  // namespace mien

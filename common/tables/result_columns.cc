#include "common/tables/result_columns.h"

#include <fmt/format.h>

#include <algorithm>

namespace mien {
namespace {

using enum CellType;
using Face = v1::Face;

template <typename Read>
ResultColumn OfFrame(std::string name, CellType type, int decimals, Read read) {
  return {{std::move(name), type, decimals, std::move(read)}, true};
}

// Empty without a face.
template <typename Read>
ResultColumn OfFace(std::string name, CellType type, int decimals, Read read,
                    std::string json_place = {}) {
  const auto cell = [read](const ResultRow& row) {
    return row.face != nullptr ? Cell(std::invoke(read, *row.face)) : Cell();
  };
  return {{std::move(name), type, decimals, cell}, false, std::move(json_place)};
}

// For each of `units`. Empty where the AU was not judged.
template <typename Value>
void AddUnitColumns(const std::vector<int>& units, const char* suffix, CellType type, int decimals,
                    Value ActionUnitResult::* member, ResultColumns& columns) {
  for (size_t i = 0; i < units.size(); ++i) {
    columns.push_back(
        OfFace(ActionUnitCode(units[i]) + suffix, type, decimals, [i, member](const Face& face) {
          const std::optional<ActionUnitResult> unit = UnitOf(face, i);
          return unit ? Cell(*unit.*member) : Cell();
        }));
  }
}

void AddLandmarkColumns(ResultColumns& columns) {
  constexpr int kPoints = 68;
  for (const int axis : {0, 1}) {
    for (int point = 0; point < kPoints; ++point) {
      const auto read = [at = 2 * point + axis](const Face& face) {
        return at < face.landmarks_size() ? Cell(face.landmarks(at)) : Cell();
      };
      columns.push_back(OfFace(fmt::format("{}_{}", axis == 0 ? 'x' : 'y', point), kNumber, 1, read,
                               fmt::format("/landmarks/{}/{}", point, axis)));
    }
  }
}

ResultColumn OfBox(const char* name, float (v1::Box::*side)() const, const char* json_place) {
  return OfFace(
      name, kNumber, 1, [side](const Face& face) { return (face.box().*side)(); }, json_place);
}

ResultColumn OfGaze(const char* name, float (v1::Gaze::*angle)() const) {
  return OfFace(name, kNumber, 1, [angle](const Face& face) {
    return face.has_gaze() ? Cell((face.gaze().*angle)()) : Cell();
  });
}

ResultColumns OwnColumns(const Layout& layout) {
  using Row = ResultRow;
  ResultColumns columns = {
      OfFrame("source", kText, 0, [](const Row& row) { return row.source; }),
      OfFrame("frame", kInteger, 0, [](const Row& row) { return row.frame.id(); }),
      OfFrame("timestamp", kNumber, 6, [](const Row& row) { return SecondsOf(row.frame); }),
      OfFace("face_id", kInteger, 0, &Face::id),
      {{"success", kFlag, 0,
        [](const Row& row) { return row.face != nullptr && row.face->success(); }}},
      OfFace("confidence", kNumber, 2, &Face::confidence),
      OfBox("box_x", &v1::Box::x, "/box/0"),
      OfBox("box_y", &v1::Box::y, "/box/1"),
      OfBox("box_width", &v1::Box::width, "/box/2"),
      OfBox("box_height", &v1::Box::height, "/box/3"),
      OfFace("yaw_deg", kNumber, 1, &Face::yaw_deg),
      OfFace("pitch_deg", kNumber, 1, &Face::pitch_deg),
      OfFace("roll_deg", kNumber, 1, &Face::roll_deg),
  };
  const std::vector<int> units = layout.Units();
  // A blink is found by a rule, and has no probability.
  AddUnitColumns({units.begin(), units.begin() + layout.model.action_units_size()}, "_p", kNumber,
                 5, &ActionUnitResult::probability, columns);
  AddUnitColumns(units, "_c", kInteger, 0, &ActionUnitResult::present, columns);
  AddUnitColumns(units, "_r", kNumber, 2, &ActionUnitResult::intensity, columns);
  columns.push_back(OfGaze("gaze_yaw_deg", &v1::Gaze::yaw_deg));
  columns.push_back(OfGaze("gaze_pitch_deg", &v1::Gaze::pitch_deg));
  if (layout.regions)
    columns.push_back({{"region", kText, 0, [](const Row& row) { return row.region; }}});
  if (layout.pictures)
    columns.push_back(OfFrame("picture", kText, 0, [](const Row& row) { return row.picture; }));
  if (layout.landmarks || layout.openface) AddLandmarkColumns(columns);
  return columns;
}

}  // namespace

ResultColumns ColumnsOf(const Layout& layout) {
  return layout.openface ? OpenFaceColumns(OwnColumns(layout)) : OwnColumns(layout);
}

void ForEachRow(const ResultSource& source, const v1::FrameResult& result,
                const std::function<void(const ResultRow&)>& use) {
  if (result.dropped()) return;
  const std::string picture = source.picture ? source.picture(result.id()) : "";
  for (const std::string& region : source.regions) {
    const auto face = std::ranges::find(result.faces(), region, &Face::region);
    use({source.name, picture, result, region, face == result.faces().end() ? nullptr : &*face});
  }
  if (!source.regions.empty()) return;
  if (result.faces().empty()) use({source.name, picture, result});
  for (const Face& face : result.faces()) use({source.name, picture, result, {}, &face});
}

}  // namespace mien

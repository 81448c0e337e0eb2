#include "client/outputs/result_rows.h"

#include <nlohmann/json.hpp>

#include "common/csv_row.h"
#include "common/json_text.h"
#include "core/base/error.h"
#include "core/face/shape.h"

namespace mien {
namespace {

constexpr int kTimeDecimals = 6;
constexpr int kProbabilityDecimals = 5;

void AddUnits(const Layout& layout, const v1::Face& face, CsvRow& row) {
  if (!face.success()) {
    row.Empty(3 * layout.model.action_units_size() + (layout.model.blinks() ? 1 : 0));
    return;
  }
  for (const v1::ActionUnitResult& unit : face.action_units())
    row.Number(unit.probability(), kProbabilityDecimals);
  for (const v1::ActionUnitResult& unit : face.action_units()) row.Integer(unit.present() ? 1 : 0);
  if (layout.model.blinks()) face.has_blink() ? row.Integer(face.blink() ? 1 : 0) : row.Empty();
  for (const v1::ActionUnitResult& unit : face.action_units())
    row.Number(unit.has_intensity() ? unit.intensity() : NAN, 2);
}

// `face` is null if there is none.
void AppendRow(const Layout& layout, const std::string& source, const v1::FrameResult& result,
               const std::string& region, const v1::Face* face, std::string& out) {
  CsvRow row(out);
  row.Text(source)
      .Integer(static_cast<int64_t>(result.id()))
      .Number(SecondsOf(result), kTimeDecimals);
  if (face == nullptr) {
    row.Empty().Integer(0).Empty(8);
    face = &v1::Face::default_instance();
  } else {
    row.Integer(face->id()).Integer(face->success() ? 1 : 0).Number(face->confidence(), 2);
    const v1::Box& box = face->box();
    for (const float value : {box.x(), box.y(), box.width(), box.height(), face->yaw_deg(),
                              face->pitch_deg(), face->roll_deg()}) {
      row.Number(value, 1);
    }
  }
  AddUnits(layout, *face, row);
  if (!layout.regions.empty()) row.Text(region);
  for (int i = 0; layout.landmarks && i < 2 * kLandmarks; ++i) {
    row.Number(
        face->landmarks().empty() ? NAN : face->landmarks(2 * (i % kLandmarks) + i / kLandmarks),
        1);
  }
}

nlohmann::json FaceJson(const Layout& layout, const v1::Face& face) {
  const v1::Box& box = face.box();
  nlohmann::json json = {{"face_id", face.id()},
                         {"success", face.success()},
                         {"confidence", Rounded(face.confidence(), 2)},
                         {"box",
                          {Rounded(box.x(), 1), Rounded(box.y(), 1), Rounded(box.width(), 1),
                           Rounded(box.height(), 1)}},
                         {"yaw_deg", Rounded(face.yaw_deg(), 1)},
                         {"pitch_deg", Rounded(face.pitch_deg(), 1)},
                         {"roll_deg", Rounded(face.roll_deg(), 1)}};
  for (const v1::ActionUnitResult& unit : face.action_units()) {
    const std::string code = ActionUnitCode(static_cast<int>(unit.number()));
    json[code + "_p"] = Rounded(unit.probability(), kProbabilityDecimals);
    json[code + "_c"] = unit.present() ? 1 : 0;
    if (unit.has_intensity()) json[code + "_r"] = Rounded(unit.intensity(), 2);
  }
  if (face.has_blink()) json[ActionUnitCode(kBlink) + "_c"] = face.blink() ? 1 : 0;
  if (!face.region().empty()) json["region"] = face.region();
  for (int i = 0; layout.landmarks && i + 1 < face.landmarks_size(); i += 2) {
    json["landmarks"].push_back({Rounded(face.landmarks(i), 1), Rounded(face.landmarks(i + 1), 1)});
  }
  return json;
}

}  // namespace

std::string CsvHeader(const Layout& layout) {
  std::string text;
  {
    CsvRow row(text);
    row.Names(
        "source,frame,timestamp,face_id,success,confidence,box_x,box_y,box_width,box_height,yaw_"
        "deg,pitch_deg,roll_deg");
    const std::vector<int> units = layout.Units();
    for (const std::string_view suffix : {"_p", "_c", "_r"}) {
      const size_t count = suffix == "_c" ? units.size() : layout.model.action_units_size();
      for (size_t i = 0; i < count; ++i) row.Text(ActionUnitCode(units[i]).append(suffix));
    }
    if (!layout.regions.empty()) row.Text("region");
    for (int i = 0; layout.landmarks && i < 2 * kLandmarks; ++i) {
      row.Text(fmt::format("{}_{}", i < kLandmarks ? 'x' : 'y', i % kLandmarks));
    }
  }
  return text;
}

void AppendCsvRows(const Layout& layout, const std::string& source, const v1::FrameResult& result,
                   std::string& out) {
  // A row would say that there was no face.
  if (result.dropped()) return;
  for (const std::string& region : layout.regions) {
    const auto face = std::ranges::find(result.faces(), region, &v1::Face::region);
    AppendRow(layout, source, result, region, face == result.faces().end() ? nullptr : &*face, out);
  }
  if (!layout.regions.empty()) return;
  if (result.faces().empty()) AppendRow(layout, source, result, {}, nullptr, out);
  for (const v1::Face& face : result.faces()) AppendRow(layout, source, result, {}, &face, out);
}

void AppendJsonLine(const Layout& layout, const std::string& source, const v1::FrameResult& result,
                    std::string& out) {
  nlohmann::json line = {{"source", source},
                         {"frame", result.id()},
                         {"timestamp", Rounded(SecondsOf(result), kTimeDecimals)},
                         {"faces", nlohmann::json::array()}};
  if (result.dropped()) line["dropped"] = true;
  for (const v1::Face& face : result.faces()) line["faces"].push_back(FaceJson(layout, face));
  out += JsonText(line) + '\n';
}

}  // namespace mien

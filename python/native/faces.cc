#include <fmt/ranges.h>

#include "python/native/bindings.h"

namespace mien::python {
namespace {

// Its values become Python objects only when they are asked for.
struct FaceView {
  SharedResult result;
  const v1::Face* face;
};

struct UnitView {
  uint32_t number;
  std::optional<float> probability;
  std::optional<bool> present;
  std::optional<float> intensity;
};

template <typename Value>
std::optional<Value> When(bool known, Value value) {
  return known ? std::optional(value) : std::nullopt;
}

py::dict UnitsByNumber(const v1::Face& face) {
  py::dict units;
  for (const v1::ActionUnitResult& unit : face.action_units()) {
    units[py::int_(unit.number())] = UnitView{
        unit.number(), When(!unit.hidden(), unit.probability()),
        When(!unit.hidden(), unit.present()), When(unit.has_intensity(), unit.intensity())};
  }
  return units;
}

py::object Points(const google::protobuf::RepeatedField<float>& values) {
  if (values.empty()) return py::none();
  const py::bytearray bytes(reinterpret_cast<const char*>(values.data()),
                            values.size() * sizeof(float));
  return py::module_::import("numpy").attr("frombuffer")(bytes, "float32").attr("reshape")(-1, 2);
}

std::string DescribeFace(const v1::Face& face) {
  std::vector<uint32_t> present;
  for (const v1::ActionUnitResult& unit : face.action_units()) {
    if (unit.present()) present.push_back(unit.number());
  }
  return fmt::format(
      "<Face {} at ({:.0f}, {:.0f}): {}>", face.id(), face.box().x(), face.box().y(),
      face.success() ? fmt::format("AUs [{}]", fmt::join(present, ", ")) : "not judged");
}

}  // namespace

py::list FacesOf(const SharedResult& result) {
  py::list faces;
  for (const v1::Face& face : result->faces()) faces.append(FaceView{result, &face});
  return faces;
}

void BindFaces(py::module_& module) {
  py::class_<UnitView>(module, "ActionUnit", "One AU of one face. What is not known is None.")
      .def_readonly("number", &UnitView::number)
      .def_readonly("probability", &UnitView::probability)
      .def_readonly("present", &UnitView::present)
      .def_readonly("intensity", &UnitView::intensity)
      .def("__repr__", [](const UnitView& unit) {
        return py::str("ActionUnit(number={}, probability={}, present={}, intensity={})")
            .format(unit.number, unit.probability, unit.present, unit.intensity);
      });

  py::class_<FaceView> type(module, "Face", "One face in one frame. What is not known is None.");
  const auto add = [&](const char* name, auto read) {
    type.def_property_readonly(
        name, [read](const FaceView& view) { return std::invoke(read, *view.face); });
  };
  using v1::Face;
  add("id", &Face::id);
  add("success", &Face::success);
  add("confidence", &Face::confidence);
  add("yaw_deg", &Face::yaw_deg);
  add("pitch_deg", &Face::pitch_deg);
  add("roll_deg", &Face::roll_deg);
  add("brows_hidden", &Face::brows_hidden);
  add("eyes_hidden", &Face::eyes_hidden);
  add("mouth_hidden", &Face::mouth_hidden);
  add("action_units", UnitsByNumber);
  add("region",
      [](const Face& face) { return When<std::string>(!face.region().empty(), face.region()); });
  add("box", [](const Face& face) {
    return std::tuple(face.box().x(), face.box().y(), face.box().width(), face.box().height());
  });
  add("blink", [](const Face& face) { return When(face.has_blink(), face.blink()); });
  add("blink_intensity",
      [](const Face& face) { return When(face.has_blink(), face.blink_intensity()); });
  add("gaze_yaw_deg",
      [](const Face& face) { return When(face.has_gaze(), face.gaze().yaw_deg()); });
  add("gaze_pitch_deg",
      [](const Face& face) { return When(face.has_gaze(), face.gaze().pitch_deg()); });
  add("landmarks", [](const Face& face) { return Points(face.landmarks()); });
  add("irises", [](const Face& face) { return Points(face.irises()); });
  type.def("__repr__", [](const FaceView& view) { return DescribeFace(*view.face); });
}

}  // namespace mien::python

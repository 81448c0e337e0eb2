#pragma once

#include <string>
#include <vector>

#include "core/model/action_unit.h"
#include "mien/v1/analysis.pb.h"

namespace mien {

// What every result of one run holds, and so the columns of its outputs.
struct Layout {
  // The model's AUs, then blinks if it reports them.
  std::vector<int> Units() const {
    std::vector<int> units;
    for (const v1::ActionUnitInfo& unit : model.action_units())
      units.push_back(static_cast<int>(unit.number()));
    if (model.blinks()) units.push_back(kBlink);
    return units;
  }

  v1::ModelInfo model;
  std::vector<std::string> regions;
  bool landmarks = false;
};

// A judged face's result for Layout::Units()[index]. Nothing for the blinks of a still picture.
inline std::optional<ActionUnitResult> UnitOf(const v1::Face& face, size_t index) {
  if (static_cast<int>(index) < face.action_units_size()) {
    const v1::ActionUnitResult& unit = face.action_units(static_cast<int>(index));
    return ActionUnitResult{unit.probability(), unit.present(),
                            unit.has_intensity() ? std::optional(unit.intensity()) : std::nullopt};
  }
  if (!face.has_blink()) return std::nullopt;
  return ActionUnitResult{face.blink() ? 1.0F : 0.0F, face.blink()};
}

// The face's region, or else "face 0" and so on.
inline std::string PersonOf(const v1::Face& face) {
  return face.region().empty() ? "face " + std::to_string(face.id()) : face.region();
}

inline double SecondsOf(const v1::FrameResult& result) {
  return static_cast<double>(result.timestamp_us()) / 1e6;
}

}  // namespace mien

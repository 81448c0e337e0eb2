#pragma once

#include <optional>
#include <vector>

#include "core/model/action_unit.h"
#include "mien/v1/analysis.pb.h"

// A face's AUs and its blink, read alike.
namespace mien {

// The model's AUs, then blinks if it reports them.
inline std::vector<int> UnitsOf(const v1::ModelInfo& model) {
  std::vector<int> units;
  for (const v1::ActionUnitInfo& unit : model.action_units())
    units.push_back(static_cast<int>(unit.number()));
  if (model.blinks()) units.push_back(kBlink);
  return units;
}

// The face's result for UnitsOf(model)[index]. Nothing where that was not judged: the face is
// unclear, its part is hidden, or a blink could not have been seen.
inline std::optional<ActionUnitResult> UnitOf(const v1::Face& face, size_t index) {
  if (!face.success()) return std::nullopt;
  if (static_cast<int>(index) < face.action_units_size()) {
    const v1::ActionUnitResult& unit = face.action_units(static_cast<int>(index));
    if (unit.hidden()) return std::nullopt;
    return ActionUnitResult{unit.probability(), unit.present(),
                            unit.has_intensity() ? std::optional(unit.intensity()) : std::nullopt};
  }
  if (!face.has_blink()) return std::nullopt;
  return ActionUnitResult{face.blink() ? 1.0F : 0.0F, face.blink(), face.blink_intensity()};
}

}  // namespace mien

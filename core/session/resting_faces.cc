#include "core/session/resting_faces.h"

#include <algorithm>

namespace mien {

void RestingFaceMeter::Samples::Add(float value) {
  constexpr size_t kMostKept = 8192;
  if (seen++ % stride != 0) return;
  if (kept.size() == kMostKept) {
    for (size_t i = 0; i < kMostKept / 2; ++i) kept[i] = kept[2 * i];
    kept.resize(kMostKept / 2);
    stride *= 2;
  }
  kept.push_back(value);
}

void RestingFaceMeter::Add(const v1::FrameResult& result) {
  int unnamed = 0;
  for (const v1::Face& face : result.faces()) {
    if (!face.success()) continue;
    if (face.region().empty()) ++unnamed;
    std::map<uint32_t, Samples>& units = samples_[face.region()];
    for (const v1::ActionUnitResult& unit : face.action_units()) {
      if (!unit.hidden()) units[unit.number()].Add(unit.probability());
    }
  }
  several_faces_ = several_faces_ || unnamed > 1;
}

v1::RestingFace RestingFaceMeter::Measure(const std::string& region) const {
  v1::RestingFace face;
  face.set_region(region);
  const auto units = samples_.find(region);
  if (several_faces_) {
    face.set_error("it shows several faces; name them with regions, or set max faces to 1");
  } else if (units == samples_.end()) {
    face.set_error("it shows no face that can be judged" + (region.empty() ? "" : " in " + region));
  } else {
    for (const auto& [number, samples] : units->second) {
      std::vector<float> values = samples.kept;
      const auto median = values.begin() + std::ssize(values) / 2;
      std::ranges::nth_element(values, median);
      v1::Baseline& baseline = *face.add_baseline();
      baseline.set_action_unit(number);
      baseline.set_probability(*median);
    }
  }
  return face;
}

}  // namespace mien

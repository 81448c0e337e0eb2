#pragma once

#include <string>
#include <vector>

#include "core/session/readings.h"

namespace mien {

// What every result of one run holds, and so the columns of its outputs.
struct Layout {
  std::vector<int> Units() const { return UnitsOf(model); }

  v1::ModelInfo model;
  // Whether there are the columns `region`, `x_0` to `y_67`, and `picture`.
  bool regions = false;
  bool landmarks = false;
  bool pictures = false;
  // OpenFace's columns in place of Mien's. The results must have landmarks.
  bool openface = false;
};

// The face's region, or else "face 0" and so on.
inline std::string PersonName(uint32_t face_id, const std::string& region) {
  return region.empty() ? "face " + std::to_string(face_id) : region;
}
inline std::string PersonOf(const v1::Face& face) { return PersonName(face.id(), face.region()); }

inline double ToSeconds(int64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }
inline double SecondsOf(const v1::FrameResult& result) { return ToSeconds(result.timestamp_us()); }

}  // namespace mien

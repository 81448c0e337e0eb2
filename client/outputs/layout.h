#pragma once

#include <string>
#include <vector>

#include "core/session/readings.h"

namespace mien {

// What every result of one run holds, and so the columns of its outputs.
struct Layout {
  std::vector<int> Units() const { return UnitsOf(model); }

  v1::ModelInfo model;
  std::vector<std::string> regions;
  bool landmarks = false;
};

// The face's region, or else "face 0" and so on.
inline std::string PersonOf(const v1::Face& face) {
  return face.region().empty() ? "face " + std::to_string(face.id()) : face.region();
}

inline double SecondsOf(const v1::FrameResult& result) {
  return static_cast<double>(result.timestamp_us()) / 1e6;
}

}  // namespace mien

#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/face/shape.h"
#include "core/model/action_unit.h"

namespace mien {

// Where the eyes point, with the signs of the head's pose. 0 is along the camera's axis.
struct Gaze {
  float yaw_deg = 0;
  float pitch_deg = 0;
};

struct Blink {
  bool present = false;
  // How far the lids have closed in it, from 0 to 5.
  float intensity = 0;
};

// analysis.proto's Face describes the fields.
struct FaceResult {
  int id = 0;
  int region = 0;
  bool success = false;
  float confidence = 0;
  cv::Rect2f box;
  float yaw_deg = 0;
  float pitch_deg = 0;
  float roll_deg = 0;
  Shape landmarks;
  std::array<cv::Point2f, 2> irises;
  bool brows_hidden = false;
  bool eyes_hidden = false;
  bool mouth_hidden = false;
  // In the order of Analyzer::action_units(). Empty without success.
  std::vector<ActionUnitResult> action_units;
  std::optional<Blink> blink;
  std::optional<Gaze> gaze;
};

// Faces that were glimpsed in a frame and are not reported.
struct Overlooked {
  // The width of one that is below the least size; 0 for none.
  int face_pixels = 0;
  // One would be upright with the picture turned clockwise by 90, 180 or 270; 0 for none.
  int turn_deg = 0;
};

}  // namespace mien

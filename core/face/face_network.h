#pragma once

#include <array>
#include <vector>

#include "core/face/face_parts.h"
#include "core/face/rules.h"
#include "core/face/shape.h"
#include "core/network/network.h"

namespace mien {

inline constexpr int kLearnedSize = 256;

// How a face looks: a unit vector. It tells a cut from a movement, and is never output or stored.
using Look = std::array<float, 64>;

// What the face network sees in one place of one picture.
struct FaceFit {
  static constexpr float kSuccess = 0.5F;

  bool is_face() const { return log_odds > 0; }
  bool can_be_judged() const { return confidence >= kSuccess; }
  float width() const { return std::abs(image_from_face.factor); }

  // From the mean face, centred on 0 and 1 from jaw to jaw.
  Similarity image_from_face;
  Shape shape;
  std::array<cv::Point2f, 2> irises;
  cv::Rect2f box;
  float yaw_deg = 0;
  float pitch_deg = 0;
  float roll_deg = 0;
  float gaze_yaw_deg = 0;
  float gaze_pitch_deg = 0;
  // The gap between the lids, in widths of the eye.
  float lid_gap = 0;
  // That it is a face at all.
  float log_odds = 0;
  // That some part of it is clear enough to judge.
  float confidence = 0;
  // All of them, if it cannot be judged.
  FaceParts hidden;
  Look look{};
  std::array<float, kLearnedSize> learned{};
  // The network's own log-odds for each of its AUs.
  std::vector<float> unit_scores;
};

// bundle.proto describes the fields. Any thread may use it.
struct FaceNetwork {
  // Throws if the parts do not fit together.
  void Validate() const;

  // Where a face with these landmarks lies.
  Similarity PlaceOf(const Shape& shape) const;

  // Looks at `guess`, and again where that says the face is, until it moves by under `settled`.
  FaceFit Fit(const cv::Mat1b& image, Similarity guess, float settled, const Rules& rules) const;

  Network network;
  cv::Size crop_size;
  Shape mean;
  std::array<cv::Point2f, 2> mean_irises;
  std::vector<int> action_units;
  float learned_scale = 0;
};

}  // namespace mien

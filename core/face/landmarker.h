#pragma once

#include <vector>

#include "core/face/landmark_model.h"

namespace mien {

// Where a face's landmarks are, and how far they can be trusted.
struct FaceFit {
  static constexpr float kSuccess = 0.5F;

  bool is_face() const { return presence >= kSuccess; }
  bool can_be_judged() const { return confidence >= kSuccess; }

  Shape shape;
  cv::Rect2f box;
  float yaw_deg = 0;
  float pitch_deg = 0;
  float roll_deg = 0;
  // That the landmarks sit on a face at all.
  float presence = 0;
  // The same as log-odds, and the mean squared distance of its descriptors from the average face's.
  float log_odds = 0;
  float strangeness = 0;
  // That the face is also frontal, large, bright and uncovered enough to judge.
  float confidence = 0;
  // How the face differs from the average one: a unit vector for each of some landmarks.
  std::vector<float> appearance;
};

// Fits landmarks from a rough guess, such as the mean shape in a detector's box. `aligned` is left
// holding the face, ready for features.
FaceFit AcquireFace(const LandmarkModel& model, const cv::Mat1b& image, const Shape& guess,
                    AlignedFace& aligned);

// The same from the landmarks of the frame before.
FaceFit TrackFace(const LandmarkModel& model, const cv::Mat1b& image, const Shape& previous,
                  AlignedFace& aligned);

// Near 1 for one face in two frames, and far lower for two people. It tells a cut from a
// movement; it cannot recognise anyone.
float Resemblance(const std::vector<float>& appearance, const std::vector<float>& other);

}  // namespace mien

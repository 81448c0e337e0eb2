#pragma once

#include <compare>
#include <span>
#include <vector>

#include "core/face/face_model.h"

namespace mien {

// Numbered as in bundle.proto and recipe.proto.
enum class FeatureKind : uint8_t {
  kSiftFine = 1,
  kSift,
  kSiftCoarse,
  kGabor,
  kShape,
  kLearned,
  kNetworkScore
};

// landmarks[from] + along * (landmarks[to] - landmarks[from])
struct FacePoint {
  auto operator<=>(const FacePoint&) const = default;

  int from = 0;
  int to = from;
  float along = 0;
};

// One descriptor at one point, or what the face network makes of the whole face.
struct FeatureBlock {
  auto operator<=>(const FeatureBlock&) const = default;
  int size() const;

  FeatureKind kind = FeatureKind::kSift;
  FacePoint point;
  // Of kNetworkScore: one of the face network's AUs.
  int action_unit = 0;
};

using FeatureLayout = std::vector<FeatureBlock>;

int FeatureCount(const FeatureLayout& layout);

// Fills `features` with the layout's blocks. The trainer and the server both call this.
void ExtractFeatures(const FeatureLayout& layout, const FaceModel& model, const cv::Mat1b& image,
                     const FaceFit& fit, std::span<float> features);

}  // namespace mien

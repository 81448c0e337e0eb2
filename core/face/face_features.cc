#include "core/face/face_features.h"

#include "core/features/gabor.h"

namespace mien {
namespace {

// Brings shape features, in pixels, to about the spread of a descriptor's values.
constexpr float kShapeScale = 0.1F;

cv::Point2f Locate(const FacePoint& point, const Shape& shape) {
  return shape[point.from] + point.along * (shape[point.to] - shape[point.from]);
}

// By the landmarks that expressions hardly move: temples, nose bridge and eye corners.
Similarity MeanFromFace(const Shape& shape, const Shape& mean) {
  static constexpr std::array kRigid = {0, 16, 27, 28, 29, 33, 36, 39, 42, 45};
  std::array<cv::Point2f, kRigid.size()> from;
  std::array<cv::Point2f, kRigid.size()> to;
  for (size_t i = 0; i < kRigid.size(); ++i) {
    from[i] = shape[kRigid[i]];
    to[i] = mean[kRigid[i]];
  }
  return Similarity::Fit(from, to);
}

}  // namespace

int FeatureBlock::size() const {
  if (kind == FeatureKind::kShape) return 2;
  return kind == FeatureKind::kGabor ? kGaborSize : kSiftSize;
}

int FeatureCount(const FeatureLayout& layout) {
  int count = 0;
  for (const FeatureBlock& block : layout) count += block.size();
  return count;
}

void ExtractFeatures(const FeatureLayout& layout, const LandmarkModel& model,
                     const AlignedFace& face, std::span<float> features) {
  const Similarity mean_from_face = MeanFromFace(face.shape, model.mean);
  float* out = features.data();
  for (const FeatureBlock& block : layout) {
    const cv::Point2f point = Locate(block.point, face.shape);
    if (block.kind == FeatureKind::kShape) {
      const cv::Point2f offset = mean_from_face(point) - Locate(block.point, model.mean);
      out[0] = kShapeScale * offset.x;
      out[1] = kShapeScale * offset.y;
    } else if (block.kind == FeatureKind::kGabor) {
      DescribeGabor(face.crop, point, out);
    } else {
      const int level = static_cast<int>(block.kind) - static_cast<int>(FeatureKind::kSiftFine);
      face.sift.Describe(level, point, out);
    }
    out += block.size();
  }
}

}  // namespace mien

#include "core/face/face_features.h"

#include <algorithm>

#include "core/features/gabor.h"
#include "core/features/sift.h"
#include "core/features/warp.h"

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
  if (kind == FeatureKind::kLearned) return kLearnedSize;
  if (kind == FeatureKind::kNetworkScore) return 1;
  return kind == FeatureKind::kGabor ? kGaborSize : kSiftSize;
}

int FeatureCount(const FeatureLayout& layout) {
  int count = 0;
  for (const FeatureBlock& block : layout) count += block.size();
  return count;
}

void ExtractFeatures(const FeatureLayout& layout, const FaceModel& model, const cv::Mat1b& image,
                     const FaceFit& fit, std::span<float> features) {
  // Shared by all the streams that a thread serves, so that they stay in that core's cache.
  thread_local cv::Mat1b crop;
  thread_local SiftPyramid sift;
  const Shape& mean = model.alignment.mean;
  const Similarity image_from_crop = Similarity::Fit(mean, fit.shape);
  const Shape shape = image_from_crop.Inverse()(fit.shape);
  const auto needs_crop = [](const FeatureBlock& block) {
    return block.kind < FeatureKind::kShape;
  };
  if (std::ranges::any_of(layout, needs_crop)) {
    crop.create(model.alignment.crop_size);
    Warp(image, image_from_crop.Matrix(), crop);
    sift.Compute(crop);
  }
  const Similarity mean_from_face = MeanFromFace(shape, mean);
  const std::vector<int>& units = model.network.action_units;
  float* out = features.data();
  for (const FeatureBlock& block : layout) {
    const cv::Point2f point = Locate(block.point, shape);
    if (block.kind == FeatureKind::kLearned) {
      std::ranges::copy(fit.learned, out);
    } else if (block.kind == FeatureKind::kNetworkScore) {
      *out = fit.unit_scores[std::ranges::find(units, block.action_unit) - units.begin()];
    } else if (block.kind == FeatureKind::kShape) {
      const cv::Point2f offset = mean_from_face(point) - Locate(block.point, mean);
      out[0] = kShapeScale * offset.x;
      out[1] = kShapeScale * offset.y;
    } else if (block.kind == FeatureKind::kGabor) {
      DescribeGabor(crop, point, out);
    } else {
      const int level = static_cast<int>(block.kind) - static_cast<int>(FeatureKind::kSiftFine);
      sift.Describe(level, point, out);
    }
    out += block.size();
  }
}

}  // namespace mien

#pragma once

#include <opencv2/core/mat.hpp>

#include <span>
#include <vector>

#include "core/face/shape.h"
#include "core/features/products.h"
#include "core/features/sift.h"

namespace mien {

// A face cut out of a picture, upright and at the model's size.
struct AlignedFace {
  Similarity image_from_crop;
  cv::Mat1b crop;
  SiftPyramid sift;
  // The landmarks in the crop's pixels, and the same as the model's modes followed by a 1.
  Shape shape;
  std::vector<float> modes;
};

// A linear map from SIFT at some landmarks, and from the present shape.
struct Regressor {
  void Describe(const AlignedFace& face, std::vector<float>& features) const;
  void Predict(std::span<const float> features, std::span<const float> modes,
               std::span<float> outputs) const;
  size_t outputs() const { return from_features.scales.size(); }

  int sift_level = 0;
  std::vector<int> landmarks;
  ByteMatrix from_features;
  cv::Mat1f from_modes;
};

// Supervised descent (Xiong and De la Torre, 2013) in the space of a shape basis. bundle.proto says
// what each field holds.
struct LandmarkModel {
  // The outputs of `check`.
  enum Check : uint8_t { kIsFace, kEyesUncovered, kMouthUncovered, kChecks };
  static constexpr int kRigidModes = 4;

  // Throws if the parts do not fit together.
  void Validate() const;

  // Where the mean face lies in a box from the detector.
  Shape ShapeInBox(const cv::Rect2f& box) const;
  // Followed by a 1.
  std::vector<float> Modes(const Shape& in_crop) const;

  // Cuts out the face at `in_image`, and keeps the first `kept_modes` modes of that shape.
  void Align(const cv::Mat1b& image, const Shape& in_image, int kept_modes,
             AlignedFace& face) const;
  // Moves the face's landmarks by one regressor.
  void Descend(const Regressor& stage, AlignedFace& face) const;

  cv::Size crop_size;
  Shape mean;
  cv::Mat1f basis;
  float box_offset_y = 0;
  float box_scale = 0;
  std::vector<Regressor> acquiring;
  std::vector<Regressor> tracking;
  int carried_modes = 0;
  Regressor check;
  std::vector<float> mean_appearance;
  cv::Mat1f pose;
};

}  // namespace mien

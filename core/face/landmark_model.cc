#include "core/face/landmark_model.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/features/warp.h"

namespace mien {
namespace {

void UpdateShape(const LandmarkModel& model, AlignedFace& face) {
  std::array<float, size_t{2} * kLandmarks> offsets{};
  for (int mode = 0; mode < model.basis.rows; ++mode) {
    const float* direction = model.basis[mode];
    const float amount = face.modes[mode];
    for (size_t i = 0; i < offsets.size(); ++i) offsets[i] += amount * direction[i];
  }
  for (size_t i = 0; i < kLandmarks; ++i) {
    face.shape[i] = model.mean[i] + cv::Point2f(offsets[2 * i], offsets[2 * i + 1]);
  }
}

bool Fits(const Regressor& regressor, int modes) {
  return regressor.sift_level >= 0 && regressor.sift_level < kSiftLevels &&
         !regressor.landmarks.empty() && regressor.landmarks.size() <= kLandmarks &&
         std::ranges::all_of(
             regressor.landmarks, [](int i) { return i >= 0 && i < kLandmarks; }) &&
         regressor.from_features.weights.size() ==
             regressor.outputs() * regressor.landmarks.size() * kSiftSize &&
         regressor.from_modes.size() == cv::Size(modes + 1, static_cast<int>(regressor.outputs()));
}

}  // namespace

void Regressor::Describe(const AlignedFace& face, std::vector<float>& features) const {
  features.resize(landmarks.size() * kSiftSize);
  for (size_t i = 0; i < landmarks.size(); ++i) {
    face.sift.Describe(sift_level, face.shape[landmarks[i]], &features[i * kSiftSize]);
  }
}

void Regressor::Predict(std::span<const float> features, std::span<const float> modes,
                        std::span<float> outputs) const {
  std::array<float, size_t{2} * kLandmarks> of_shape{};
  Multiply(from_modes[0], modes, std::span(of_shape).first(outputs.size()));
  from_features.Multiply(features, outputs);
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] += of_shape[i];
}

void LandmarkModel::Validate() const {
  const auto is_side = [](int pixels) { return pixels >= 8 && pixels <= 512 && pixels % 8 == 0; };
  const auto is_stage = [&](const Regressor& stage) {
    return Fits(stage, basis.rows) && stage.outputs() <= static_cast<size_t>(basis.rows);
  };
  if (!is_side(crop_size.width) || !is_side(crop_size.height) || basis.cols != 2 * kLandmarks ||
      basis.rows > basis.cols || carried_modes < kRigidModes || carried_modes > basis.rows ||
      tracking.empty() || !std::ranges::all_of(acquiring, is_stage) ||
      !std::ranges::all_of(tracking, is_stage) || !Fits(check, basis.rows) ||
      check.outputs() != kChecks || mean_appearance.size() != check.landmarks.size() * kSiftSize ||
      pose.size() != cv::Size(basis.rows + 1, 3)) {
    throw Error("the parts of the landmark model do not fit together");
  }
}

Shape LandmarkModel::ShapeInBox(const cv::Rect2f& box) const {
  Similarity image_from_crop{.factor = box_scale * box.width};
  image_from_crop.shift =
      Centre(box) + cv::Point2f(0, box_offset_y * box.width) - image_from_crop(Centroid(mean));
  return image_from_crop(mean);
}

std::vector<float> LandmarkModel::Modes(const Shape& in_crop) const {
  std::array<float, size_t{2} * kLandmarks> offsets{};
  for (size_t i = 0; i < kLandmarks; ++i) {
    offsets[2 * i] = in_crop[i].x - mean[i].x;
    offsets[2 * i + 1] = in_crop[i].y - mean[i].y;
  }
  std::vector<float> modes(basis.rows + 1, 1);
  Multiply(basis[0], offsets, std::span(modes).first(basis.rows));
  return modes;
}

void LandmarkModel::Align(const cv::Mat1b& image, const Shape& in_image, int kept_modes,
                          AlignedFace& face) const {
  face.image_from_crop = Similarity::Fit(mean, in_image);
  face.crop.create(crop_size);
  Warp(image, face.image_from_crop.Matrix(), face.crop);
  face.sift.Compute(face.crop);
  face.modes = Modes(face.image_from_crop.Inverse()(in_image));
  std::fill(face.modes.begin() + kept_modes, face.modes.end() - 1, 0);
  UpdateShape(*this, face);
}

void LandmarkModel::Descend(const Regressor& stage, AlignedFace& face) const {
  thread_local std::vector<float> features;
  std::array<float, size_t{2} * kLandmarks> step{};
  stage.Describe(face, features);
  stage.Predict(features, face.modes, std::span(step).first(stage.outputs()));
  for (size_t mode = 0; mode < stage.outputs(); ++mode) face.modes[mode] += step[mode];
  UpdateShape(*this, face);
}

}  // namespace mien

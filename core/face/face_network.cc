#include "core/face/face_network.h"

#include <opencv2/core.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/base/error.h"
#include "core/base/give_way.h"
#include "core/base/log_odds.h"
#include "core/features/warp.h"

namespace mien {
namespace {

// Where each output starts.
enum FaceOutput : uint8_t {
  kIrisOutputs = 2 * kLandmarks,
  kPoseOutputs = kIrisOutputs + 4,
  kGazeOutputs = kPoseOutputs + 3,
  kLidOutput = kGazeOutputs + 2,
  kFaceOutput = kLidOutput + 1,
  kCoverOutputs = kFaceOutput + 1,
  kLookOutputs = kCoverOutputs + static_cast<int>(kFaceParts),
  kUnitOutputs = kLookOutputs + std::tuple_size_v<Look>,
};

constexpr float kDegreesInRadian = 180 / std::numbers::pi_v<float>;

// 0.5 at `limit`, and 1 from `safe` on.
float Ramp(float value, float limit, float safe) {
  return std::clamp(0.5F + 0.5F * (value - limit) / (safe - limit + 1e-6F), 0.0F, 1.0F);
}

float ShareInPicture(std::span<const cv::Point2f> points, cv::Size picture) {
  const cv::Rect2f inside({-0.5F, -0.5F}, cv::Size2f(picture));
  const auto count =
      std::ranges::count_if(points, [&](cv::Point2f point) { return inside.contains(point); });
  return static_cast<float>(count) / static_cast<float>(points.size());
}

Similarity CropFromFace(const Shape& mean) { return {BoundingBox(mean).width, Centroid(mean)}; }

// Gives the crop a mean of 128 and a spread of 32, and returns the spread that it had.
float Normalise(cv::Mat1b& crop) {
  cv::Scalar mean;
  cv::Scalar spread;
  cv::meanStdDev(crop({crop.cols / 4, crop.rows / 4, crop.cols / 2, crop.rows / 2}), mean, spread);
  const double gain = 32 / (spread[0] + 1);
  crop.convertTo(crop, CV_8U, gain, 128 - gain * mean[0]);
  return static_cast<float>(spread[0]);
}

void ReadGeometry(const FaceNetwork& model, std::span<const float> out,
                  const Similarity& image_from_crop, FaceFit& fit) {
  const auto offset = [&](size_t at) { return cv::Point2f(out[at], out[at + 1]); };
  for (size_t i = 0; i < kLandmarks; ++i)
    fit.shape[i] = image_from_crop(model.mean[i] + offset(2 * i));
  for (size_t i = 0; i < fit.irises.size(); ++i)
    fit.irises[i] = image_from_crop(model.mean_irises[i] + offset(kIrisOutputs + 2 * i));
  fit.image_from_face = model.PlaceOf(fit.shape);
  fit.box = BoundingBox(fit.shape);
  fit.yaw_deg = out[kPoseOutputs];
  fit.pitch_deg = out[kPoseOutputs + 1];
  fit.roll_deg = std::remainder(
      out[kPoseOutputs + 2] + std::arg(image_from_crop.factor) * kDegreesInRadian, 360.0F);
  // The network gives the gaze as if the head were upright.
  const std::complex<float> gaze = std::complex(out[kGazeOutputs], out[kGazeOutputs + 1]) *
                                   std::polar(1.0F, -fit.roll_deg / kDegreesInRadian);
  fit.gaze_yaw_deg = gaze.real();
  fit.gaze_pitch_deg = gaze.imag();
  fit.lid_gap = out[kLidOutput];
}

void JudgeParts(std::span<const float> out, cv::Size picture, float contrast, const Rules& rules,
                FaceFit& fit) {
  const std::span<const cv::Point2f> shape = fit.shape;
  const std::array points = {shape.subspan(17, 10), shape.subspan(36, 12), shape.subspan(48)};
  const std::array limits = {rules.covered_brows, rules.covered_eyes, rules.covered_mouth};
  const float whole =
      std::min({ToProbability(fit.log_odds),
                Ramp(std::abs(fit.yaw_deg), rules.most_yaw_deg, 0.6F * rules.most_yaw_deg),
                Ramp(std::abs(fit.pitch_deg), rules.most_pitch_deg, 0.6F * rules.most_pitch_deg),
                Ramp(fit.width(), rules.least_judged_pixels, 2 * rules.least_judged_pixels),
                Ramp(contrast, rules.least_contrast_greys, 3 * rules.least_contrast_greys)});
  for (size_t part = 0; part < kFaceParts; ++part) {
    const float clear =
        std::min({whole, ToProbability(ToLogOdds(limits[part]) - out[kCoverOutputs + part]),
                  Ramp(ShareInPicture(points[part], picture), rules.part_in_picture, 1)});
    fit.hidden[part] = !(clear >= FaceFit::kSuccess);
    fit.confidence = std::max(fit.confidence, clear);
  }
}

FaceFit LookAt(const FaceNetwork& model, const cv::Mat1b& image, const Similarity& image_from_face,
               const Rules& rules) {
  thread_local cv::Mat1b crop;
  crop.create(model.crop_size);
  const Similarity image_from_crop = image_from_face * CropFromFace(model.mean).Inverse();
  Warp(image, image_from_crop.Matrix(), crop);
  const float contrast = Normalise(crop);
  const Network::Result result = model.network.Run(crop);
  const std::span<const float> out = result.outputs;

  FaceFit fit{.log_odds = out[kFaceOutput]};
  ReadGeometry(model, out, image_from_crop, fit);
  // What has shrunk to nothing or has mostly left the picture cannot be followed.
  if (!(fit.width() > rules.least_judged_pixels / 2) ||
      ShareInPicture(fit.shape, image.size()) < 0.3F)
    fit.log_odds = -INFINITY;
  JudgeParts(out, image.size(), contrast, rules, fit);
  const std::span<const float> look = out.subspan(kLookOutputs, fit.look.size());
  const float length = std::sqrt(std::inner_product(look.begin(), look.end(), look.begin(), 1e-9F));
  std::ranges::transform(look, fit.look.begin(), [&](float value) { return value / length; });
  for (size_t i = 0; i < fit.learned.size(); ++i)
    fit.learned[i] = model.learned_scale * static_cast<float>(result.features[i]);
  const std::span<const float> scores = out.subspan(kUnitOutputs, model.action_units.size());
  fit.unit_scores.assign(scores.begin(), scores.end());
  return fit;
}

}  // namespace

void FaceNetwork::Validate() const {
  const std::vector<Layer>& layers = network.layers();
  if (std::max(crop_size.width, crop_size.height) > 256 ||
      network.CellsFor(crop_size) != cv::Size(1, 1) || layers.back().padding != 0 ||
      layers.end()[-2].channels() < kLearnedSize ||
      layers.back().scales.size() < kUnitOutputs + action_units.size() ||
      BoundingBox(mean).width < 1) {
    throw Error("the parts of the face network do not fit together");
  }
}

Similarity FaceNetwork::PlaceOf(const Shape& shape) const {
  // A turned face is narrow, and is sized by its height instead, as it was in training.
  constexpr float kShareOfHeight = 0.92F;
  const Similarity image_from_crop = Similarity::Fit(mean, shape);
  const Shape in_crop = image_from_crop.Inverse()(shape);
  const Similarity crop_from_face = CropFromFace(mean);
  float product = 0;
  float spread = 0;
  for (size_t i = 0; i < kLandmarks; ++i) {
    const float down = mean[i].y - crop_from_face.shift.y;
    product += down * (in_crop[i].y - crop_from_face.shift.y);
    spread += down * down;
  }
  return image_from_crop * crop_from_face *
         Similarity{std::max(1.0F, kShareOfHeight * product / spread)};
}

FaceFit FaceNetwork::Fit(const cv::Mat1b& image, Similarity guess, float settled,
                         const Rules& rules) const {
  // So sure that it is no face that a better crop would not help.
  constexpr float kHopeless = -3;
  GiveWay();
  for (int pass = 1;; ++pass) {
    FaceFit fit = LookAt(*this, image, guess, rules);
    const Similarity moved = guess.Inverse() * fit.image_from_face;
    if (pass >= static_cast<int>(rules.most_passes) || fit.log_odds < kHopeless ||
        (cv::norm(moved.shift) < settled && std::abs(moved.factor - 1.0F) < settled)) {
      return fit;
    }
    guess = fit.image_from_face;
  }
}

}  // namespace mien

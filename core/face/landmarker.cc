#include "core/face/landmarker.h"

#include <opencv2/core.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/base/log_odds.h"

namespace mien {
namespace {

// 0.5 at `limit`, and 1 from `safe` on.
float Ramp(float value, float limit, float safe) {
  return std::clamp(0.5F + 0.5F * (value - limit) / (safe - limit), 0.0F, 1.0F);
}

float Dot(const float* a, const float* b) {
  float product = 0;
  Multiply(a, {b, kSiftSize}, {&product, 1});
  return product;
}

// Whether the landmarks ended so near the middle of the crop that a fresh crop would be the same.
bool IsSettled(const LandmarkModel& model, const AlignedFace& aligned) {
  const Similarity moved = Similarity::Fit(model.mean, aligned.shape);
  const cv::Point2f centre = Centroid(model.mean);
  return std::norm(moved.factor - 1.0F) < 0.03F * 0.03F && cv::norm(moved(centre) - centre) < 3.5;
}

float ShareInPicture(const Shape& shape, cv::Size picture) {
  const cv::Rect2f inside({}, cv::Size2f(picture));
  const auto count =
      std::ranges::count_if(shape, [&](cv::Point2f p) { return inside.contains(p); });
  return static_cast<float>(count) / kLandmarks;
}

float Contrast(const cv::Mat1b& crop) {
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(crop({crop.cols / 4, crop.rows / 4, crop.cols / 2, crop.rows / 2}), mean,
                 deviation);
  return static_cast<float>(deviation[0]);
}

FaceFit Assess(const LandmarkModel& model, cv::Size picture, const AlignedFace& aligned) {
  FaceFit fit{.shape = aligned.image_from_crop(aligned.shape)};
  fit.box = BoundingBox(fit.shape);
  std::array<float, 3> pose{};
  Multiply(model.pose[0], aligned.modes, pose);
  fit.yaw_deg = pose[0];
  fit.pitch_deg = pose[1];
  fit.roll_deg =
      pose[2] + std::arg(aligned.image_from_crop.factor) * 180 / std::numbers::pi_v<float>;

  std::array<float, LandmarkModel::kChecks> checks{};
  model.check.Describe(aligned, fit.appearance);
  model.check.Predict(fit.appearance, aligned.modes, checks);
  fit.log_odds = checks[LandmarkModel::kIsFace];
  const float in_picture = ShareInPicture(fit.shape, picture);
  const float width = std::abs(aligned.image_from_crop.factor) * BoundingBox(model.mean).width;
  fit.presence =
      std::min({ToProbability(fit.log_odds), Ramp(in_picture, 0.6F, 0.8F), Ramp(width, 15, 20)});
  fit.confidence = std::min({fit.presence, ToProbability(checks[LandmarkModel::kEyesUncovered]),
                             ToProbability(checks[LandmarkModel::kMouthUncovered]),
                             Ramp(in_picture, 0.8F, 0.95F), Ramp(std::abs(fit.yaw_deg), 50, 35),
                             Ramp(std::abs(fit.pitch_deg), 40, 25), Ramp(width, 36, 50),
                             Ramp(Contrast(aligned.crop), 2.5F, 5)});

  for (size_t at = 0; at < fit.appearance.size(); at += kSiftSize) {
    float* values = &fit.appearance[at];
    const float* mean = &model.mean_appearance[at];
    for (int i = 0; i < kSiftSize; ++i) values[i] -= mean[i];
    const float squared_distance = Dot(values, values);
    fit.strangeness += squared_distance / static_cast<float>(model.check.landmarks.size());
    const float scale = 1 / std::sqrt(squared_distance + 1e-9F);
    for (int i = 0; i < kSiftSize; ++i) values[i] *= scale;
  }
  return fit;
}

FaceFit Settle(const LandmarkModel& model, const cv::Mat1b& image, Shape shape, int least_passes,
               AlignedFace& aligned) {
  constexpr int kMostPasses = 3;
  for (int pass = 1; pass <= kMostPasses; ++pass) {
    // Fine detail is found afresh each time, so errors cannot build up and a blink does not lag.
    model.Align(image, shape, model.carried_modes, aligned);
    for (const Regressor& stage : model.tracking) model.Descend(stage, aligned);
    if (pass >= least_passes && IsSettled(model, aligned)) break;
    shape = aligned.image_from_crop(aligned.shape);
  }
  return Assess(model, image.size(), aligned);
}

}  // namespace

FaceFit AcquireFace(const LandmarkModel& model, const cv::Mat1b& image, const Shape& guess,
                    AlignedFace& aligned) {
  Shape shape = guess;
  for (const Regressor& stage : model.acquiring) {
    model.Align(image, shape, model.carried_modes, aligned);
    model.Descend(stage, aligned);
    shape = aligned.image_from_crop(aligned.shape);
  }
  // Twice, so that a picture gives what the same face would settle to on video.
  return Settle(model, image, shape, 2, aligned);
}

FaceFit TrackFace(const LandmarkModel& model, const cv::Mat1b& image, const Shape& previous,
                  AlignedFace& aligned) {
  return Settle(model, image, previous, 1, aligned);
}

float Resemblance(const std::vector<float>& appearance, const std::vector<float>& other) {
  std::array<float, kLandmarks> all{};
  const std::span<float> cosines = std::span(all).first(appearance.size() / kSiftSize);
  for (size_t i = 0; i < cosines.size(); ++i) {
    cosines[i] = Dot(&appearance[i * kSiftSize], &other[i * kSiftSize]);
  }
  // The worst third is left out: a hand or a sudden expression changes only part of a face.
  std::ranges::sort(cosines, std::greater());
  const std::span<float> best = cosines.first(cosines.size() - cosines.size() / 3);
  return std::accumulate(best.begin(), best.end(), 0.0F) / static_cast<float>(best.size());
}

}  // namespace mien

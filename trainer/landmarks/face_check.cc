#include "trainer/landmarks/face_check.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>

#include "core/base/parallel.h"
#include "core/features/warp.h"
#include "trainer/landmarks/cascade.h"
#include "trainer/learn/calibration.h"
#include "trainer/learn/linear_models.h"
#include "trainer/learn/sampling.h"
#include "trainer/reduce/solvers.h"

namespace mien {
namespace {

constexpr int kUnclear = -1;
// Lower than any that is served, for enough look-alikes to learn from.
constexpr float kFalseAlarmScore = -0.7F;
using CheckLabels = std::array<int, LandmarkModel::kChecks>;

// Texture with no upright face in it: the picture turned, enlarged and moved at random.
cv::Mat1b Clutter(const FacePicture& source, cv::Size size, cv::RNG& rng) {
  const float step = std::exp(rng.uniform(-2.0F, 0.3F));
  Similarity map{.factor = std::polar(step, rng.uniform(1.3F, 5.0F))};
  const cv::Point2f anywhere{rng.uniform(0.15F, 0.85F) * static_cast<float>(source.pixels.cols),
                             rng.uniform(0.15F, 0.85F) * static_cast<float>(source.pixels.rows)};
  map.shift = anywhere - map(cv::Point2f(cv::Point(size) / 2));
  cv::Mat1b clutter(size);
  Warp(source.pixels, map.Matrix(), clutter);
  return clutter;
}

float CoveredShare(const cv::Mat1b& mask, std::span<const cv::Point2f> points) {
  const auto covered = std::ranges::count_if(points, [&](cv::Point point) {
    return cv::Rect({}, mask.size()).contains(point) && mask(point) != 0;
  });
  return static_cast<float>(covered) / static_cast<float>(points.size());
}

int Label(bool yes, bool no) { return yes == no ? kUnclear : static_cast<int>(yes); }

// Fits landmarks to whatever the detector takes for a face in clutter. False if there is nothing.
bool FitFalseAlarm(const FaceModel& model, const FacePicture& source, cv::RNG& rng,
                   AlignedFace& face) {
  const cv::Mat1b clutter = Clutter(source, {240, 240}, rng);
  std::vector<Detection> found;
  model.detector.Scan(clutter, {0, 0, 240, 240}, 60, found, kFalseAlarmScore);
  if (found.empty()) return false;
  const cv::Rect2f box = std::ranges::max(found, {}, &Detection::score).box;
  AcquireFace(model.landmarks, clutter, model.landmarks.ShapeInBox(box), face);
  return true;
}

// One of four trials on the picture: plain, partly covered, covered, or started off the face.
CheckLabels RunTrial(const LandmarkModel& model, const FacePicture& picture,
                     const FacePicture& other, int trial, cv::RNG& rng, AlignedFace& face) {
  const cv::Rect2f box = BoundingBox(picture.shape);
  cv::Mat1b pixels = picture.pixels.clone();
  cv::Mat1b mask(pixels.size(), 0);
  if (trial == 1 || trial == 2) {
    const float scale = trial == 1 ? 0.75F : 1.6F;
    const cv::Point2f centre =
        trial == 1 ? picture.shape[rng.uniform(17, kLandmarks)] : Centre(box);
    const cv::Size2f size{rng.uniform(0.6F, 1.4F) * scale * box.width,
                          rng.uniform(0.5F, 1.0F) * scale * box.height};
    cv::ellipse(mask, cv::RotatedRect(centre, size, rng.uniform(-45.0F, 45.0F)), 255, cv::FILLED);
    Clutter(other, pixels.size(), rng).copyTo(pixels, mask);
  }
  if (trial == 3) {
    AcquireFace(model, pixels, Jitter(picture.shape, 20, 0.5F, 0.45F, rng), face);
  } else if (rng.uniform(0, 2) == 0) {
    AcquireFace(model, pixels, RoughGuess(model, picture.shape, rng), face);
  } else {
    TrackFace(model, pixels, picture.shape, face);
  }
  const float error = LandmarkError(face.image_from_crop(face.shape), picture.shape);
  const std::span<const cv::Point2f> points = picture.shape;
  const float all = CoveredShare(mask, points.subspan(17));
  const float eyes = CoveredShare(mask, points.subspan(36, 12));
  const float mouth = CoveredShare(mask, points.subspan(48));
  const bool near = error < 0.25F;
  return {Label(error < 0.1F && all < 0.45F, !near || all > 0.85F),
          Label(near && eyes == 0, near && eyes >= 0.5F),
          Label(near && mouth == 0, near && mouth > 0.7F)};
}

}  // namespace

void TrainFaceCheck(const std::vector<FacePicture>& pictures, const LandmarkOptions& options,
                    FaceModel& face_model) {
  LandmarkModel& model = face_model.landmarks;
  constexpr size_t kMostTrials = 32'000;
  const size_t trials = std::min(kMostTrials, 4 * pictures.size());
  // Blank until it is trained; the trials use the landmarks, not the verdicts.
  model.check = {.sift_level = 1,
                 .landmarks = {19, 24, 27, 31, 35, 36, 39, 42, 45, 48, 51, 54, 57, 8}};
  const Index features = std::ssize(model.check.landmarks) * kSiftSize;
  LinearMap map{Matrix::Zero(LandmarkModel::kChecks, features + model.basis.rows),
                RowVector::Zero(LandmarkModel::kChecks)};
  SetRegressorWeights(map, model.check);
  model.mean_appearance.assign(features, 0);

  // After the trials come as many searches for a false alarm.
  Matrix inputs(2 * trials, map.weights.cols());
  std::vector<CheckLabels> labels(2 * trials, {kUnclear, kUnclear, kUnclear});
  ParallelFor(labels.size(), options.threads, [&](size_t i) {
    thread_local AlignedFace face;
    cv::RNG rng = MakeRng(options.seed + 1, i);
    const auto any = [&]() -> const FacePicture& {
      return pictures[rng.uniform(0, static_cast<int>(pictures.size()))];
    };
    const FacePicture& picture = any();
    if (i < trials) {
      labels[i] = RunTrial(model, picture, any(), static_cast<int>(i % 4), rng, face);
    } else if (FitFalseAlarm(face_model, picture, rng, face)) {
      labels[i][LandmarkModel::kIsFace] = 0;
    } else {
      return;
    }
    inputs.row(static_cast<Index>(i)) = RegressorInputs(model.check, face);
  });
  Matrix plain = inputs(Eigen::seqN(0, trials / 4, 4), Eigen::seqN(0, features));
  Eigen::Map<RowVector>(model.mean_appearance.data(), features) = CentreRows(plain);

  ParallelFor(LandmarkModel::kChecks, options.threads, [&](size_t check) {
    std::vector<int> rows = Sequence(labels.size());
    std::erase_if(rows, [&](int i) { return labels[i][check] == kUnclear; });
    std::vector<int> classes(rows.size());
    std::ranges::transform(rows, classes.begin(), [&](int i) { return labels[i][check]; });
    const Matrix x = inputs(rows, Eigen::all);
    const LinearMap svm = FitSvms(x, classes, std::array{3000.0});
    const Matrix scores = Projection{.step = svm}.ApplyStep(x);
    const Calibration calibration = FitCalibration({scores.data(), rows.size()}, classes);
    // Real faces are covered far less often than in the trials.
    const float prior = check == LandmarkModel::kIsFace ? 0 : 2;
    map.weights.row(static_cast<Index>(check)) = calibration.slope * svm.weights;
    map.offset[static_cast<Index>(check)] = calibration(svm.offset[0]) + prior;
  });
  SetRegressorWeights(map, model.check);
}

}  // namespace mien

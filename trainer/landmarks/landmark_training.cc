#include "trainer/landmarks/landmark_training.h"

#include <numbers>

#include "common/progress.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "trainer/landmarks/cascade.h"
#include "trainer/landmarks/face_check.h"
#include "trainer/landmarks/frontal_detector.h"
#include "trainer/learn/metrics.h"
#include "trainer/learn/sampling.h"
#include "trainer/reduce/pca.h"
#include "trainer/reduce/solvers.h"

namespace mien {
namespace {

constexpr int kShapeModes = 64;
constexpr int kCarriedModes = 12;

// Each face is on record as it is and mirrored, so the mean shape comes out symmetric.
std::vector<MarkedFace> WithMirrorImages(const std::vector<MarkedFace>& faces) {
  std::vector<MarkedFace> both = faces;
  for (const MarkedFace& face : faces) {
    both.push_back({.shape = Mirrored(face.shape, 0), .pose = face.pose.mul({-1, 1, -1})});
  }
  return both;
}

// Procrustes analysis, with the eyes put level and 48 pixels apart.
void FitMeanShape(const std::vector<MarkedFace>& faces, LandmarkModel& model) {
  model.crop_size = {128, 144};
  const std::array<cv::Point2f, 2> eyes_in_crop = {{{39.5F, 48}, {87.5F, 48}}};
  model.mean = faces.front().shape;
  for (int iteration = 0; iteration < 4; ++iteration) {
    Shape sum{};
    for (const MarkedFace& face : faces) {
      const Shape aligned = Similarity::Fit(model.mean, face.shape).Inverse()(face.shape);
      for (int i = 0; i < kLandmarks; ++i) sum[i] += aligned[i];
    }
    const std::array eyes = {Centroid({&sum[36], 6}), Centroid({&sum[42], 6})};
    model.mean = Similarity::Fit(eyes, eyes_in_crop)(sum);
  }
}

void FitShapeBasis(const std::vector<MarkedFace>& faces, LandmarkModel& model) {
  Matrix offsets(faces.size(), 2 * kLandmarks);
  for (Index row = 0; row < offsets.rows(); ++row) {
    const Shape aligned = Similarity::Fit(model.mean, faces[row].shape).Inverse()(faces[row].shape);
    for (Index i = 0; i < kLandmarks; ++i) {
      offsets.row(row).segment<2>(2 * i) << aligned[i].x - model.mean[i].x,
          aligned[i].y - model.mean[i].y;
    }
  }
  // Aligned shapes are orthogonal to the rigid modes, so their principal components are too.
  const Matrix flexible =
      FitPca(offsets, {.energy = 1, .max_dims = kShapeModes - LandmarkModel::kRigidModes}).weights;
  Matrix basis(LandmarkModel::kRigidModes + flexible.rows(), 2 * kLandmarks);
  for (Index i = 0; i < kLandmarks; ++i) {
    const cv::Point2f arm = model.mean[i] - Centroid(model.mean);
    basis.block<4, 2>(0, 2 * i) << 1, 0, 0, 1, arm.x, arm.y, -arm.y, arm.x;
  }
  basis.bottomRows(flexible.rows()) = flexible;
  basis.rowwise().normalize();
  model.basis = cv::Mat1f(static_cast<int>(basis.rows()), 2 * kLandmarks, basis.data()).clone();
  model.carried_modes = std::min(kCarriedModes, model.basis.rows);
}

void FitPose(const std::vector<MarkedFace>& faces, LandmarkModel& model) {
  Matrix modes(faces.size(), model.basis.rows);
  Matrix angles(faces.size(), 3);
  for (Index row = 0; row < modes.rows(); ++row) {
    const MarkedFace& face = faces[row];
    const Similarity image_from_crop = Similarity::Fit(model.mean, face.shape);
    modes.row(row) = Eigen::Map<RowVector>(
        model.Modes(image_from_crop.Inverse()(face.shape)).data(), modes.cols());
    angles.row(row) << face.pose[0], face.pose[1],
        face.pose[2] - std::arg(image_from_crop.factor) * 180 / std::numbers::pi_v<float>;
  }
  NormalEquations equations;
  equations.Add(modes, angles);
  // A strong penalty keeps to the large modes, which the regressors find reliably.
  model.pose = WithOffsetColumn(equations.Solve(10));
  // Aligned shapes have no rotation left to learn from; this mode's roll is plain geometry.
  const float arm = std::abs(Centroid(model.mean).x - model.mean[0].x);
  model.pose(2, 3) = std::abs(model.basis(3, 1)) / arm * 180 / std::numbers::pi_v<float>;
}

void FitDetectorBox(const std::vector<MarkedFace>& faces, FaceModel& model, int threads) {
  const size_t count = std::min<size_t>(faces.size(), 200);
  std::vector<double> offsets(count, NAN);
  std::vector<double> scales(count, NAN);
  ParallelFor(count, threads, [&](size_t i) {
    const Shape& shape = faces[i].shape;
    for (const Detection& found :
         FaceSearch(model.detector, 0).Search(faces[i].ReadPixels(), 0, {})) {
      if (!found.box.contains(Centroid(shape))) continue;
      offsets[i] = (Centroid(shape).y - Centre(found.box).y) / found.box.width;
      scales[i] = std::abs(Similarity::Fit(model.landmarks.mean, shape).factor) / found.box.width;
      break;
    }
  });
  if (std::isnan(Mean(scales)))
    throw Error("the detector finds none of the faces at their landmarks");
  model.landmarks.box_offset_y = static_cast<float>(Mean(offsets));
  model.landmarks.box_scale = static_cast<float>(Mean(scales));
}

std::vector<FacePicture> LoadPictures(const std::vector<MarkedFace>& faces,
                                      const LandmarkOptions& options) {
  std::vector<FacePicture> pictures(4 * faces.size());
  Progress progress("reading faces", static_cast<double>(faces.size()));
  ParallelFor(faces.size(), options.threads, [&](size_t i) {
    cv::RNG rng = MakeRng(options.seed, i);
    FacePicture* four = &pictures[4 * i];
    four[0] = CutOut(faces[i].ReadPixels(), faces[i].shape);
    four[1] = Mirror(four[0]);
    four[2] = Degrade(four[0], rng);
    four[3] = Degrade(four[1], rng);
    progress.Advance();
  });
  return pictures;
}

}  // namespace

FaceModel TrainFaceModel(const std::vector<MarkedFace>& faces, const LandmarkOptions& options) {
  constexpr size_t kLeastFaces = 10;
  if (faces.size() < kLeastFaces) {
    throw Error("a landmark model needs at least {} training faces, and there are {}", kLeastFaces,
                faces.size());
  }
  FaceModel model{MakeFrontalDetector()};
  const std::vector<MarkedFace> shapes = WithMirrorImages(faces);
  FitMeanShape(shapes, model.landmarks);
  FitShapeBasis(shapes, model.landmarks);
  FitPose(shapes, model.landmarks);
  FitDetectorBox(faces, model, options.threads);
  const std::vector<FacePicture> pictures = LoadPictures(faces, options);
  TrainCascade(pictures, options, model.landmarks);
  TrainFaceCheck(pictures, options, model);
  model.landmarks.Validate();
  return model;
}

}  // namespace mien

#include "trainer/landmarks/cascade.h"

#include <algorithm>

#include "common/progress.h"
#include "core/base/parallel.h"
#include "trainer/learn/sampling.h"
#include "trainer/reduce/solvers.h"

namespace mien {
namespace {

constexpr float kModeScale = 0.02F;

struct StagePlan {
  bool tracking = false;
  int sift_level = 0;
  std::vector<int> landmarks;
  int outputs = 0;
  float penalty = 0;
  // Starts further off than this are left out, so that a few lost faces do not bend the fit.
  float worst_error = 0;
};

// Few wide windows first, then many narrow ones.
std::vector<StagePlan> PlanStages() {
  const std::vector<int> coarse = {2, 8, 14, 19, 24, 30, 36, 45, 48, 54};
  const std::vector<int> medium = {0,  3,  6,  8,  10, 13, 16, 18, 21, 22, 25,
                                   29, 31, 35, 36, 39, 42, 45, 48, 51, 54, 57};
  const std::vector<int> fine = {1,  4,  7,  9,  12, 15, 17, 19, 21, 22, 24, 26, 30, 31, 33, 35,
                                 36, 37, 38, 39, 42, 43, 44, 45, 48, 50, 52, 54, 56, 58, 62, 66};
  return {{false, 2, coarse, 12, 1e-4F, 10},
          {false, 2, coarse, 12, 1e-4F, 0.6F},
          {false, 1, medium, 24, 1e-3F, 0.3F},
          {true, 1, medium, 40, 1e-3F, 0.3F},
          {true, 0, fine, 64, 4e-3F, 0.15F}};
}

struct Start {
  const FacePicture* picture = nullptr;
  Shape guess;
};

// Shut eyes, wide mouths and turned heads are rare in photos and common on video.
int Rarity(const Shape& shape) {
  const double eyes = cv::norm(shape[45] - shape[36]);
  const double turn = std::abs(cv::norm(shape[28] - shape[0]) - cv::norm(shape[28] - shape[16]));
  if (EyeOpening(shape) < 0.12F) return 4;
  return cv::norm(shape[66] - shape[62]) > 0.22 * eyes || turn > 0.9 * eyes ? 2 : 1;
}

// Runs the stages that the model has so far in this phase, on a fresh crop.
void Prepare(const LandmarkModel& model, const Start& start, AlignedFace& face) {
  model.Align(start.picture->pixels, start.guess, model.carried_modes, face);
  for (const Regressor& stage : model.tracking) model.Descend(stage, face);
}

Regressor TrainStage(const LandmarkModel& model, const StagePlan& plan,
                     const std::vector<Start>& starts, int threads, Progress& progress) {
  constexpr size_t kBlock = 4096;
  Regressor stage{.sift_level = plan.sift_level, .landmarks = plan.landmarks};
  const int outputs = std::min(plan.outputs, model.basis.rows);
  NormalEquations equations;
  for (size_t first = 0; first < starts.size(); first += kBlock) {
    const size_t count = std::min(kBlock, starts.size() - first);
    Matrix inputs(count, std::ssize(plan.landmarks) * kSiftSize + model.basis.rows);
    Matrix steps(count, outputs);
    std::vector<float> errors(count);
    ParallelFor(count, threads, [&](size_t i) {
      thread_local AlignedFace face;
      const auto row = static_cast<Index>(i);
      Prepare(model, starts[first + i], face);
      const Shape truth = face.image_from_crop.Inverse()(starts[first + i].picture->shape);
      const std::vector<float> goal = model.Modes(truth);
      for (int mode = 0; mode < outputs; ++mode) steps(row, mode) = goal[mode] - face.modes[mode];
      inputs.row(row) = RegressorInputs(stage, face);
      errors[i] = LandmarkError(face.shape, truth);
    });
    std::vector<int> kept = Sequence(count);
    std::erase_if(kept, [&](int i) { return errors[i] > plan.worst_error; });
    equations.Add(inputs(kept, Eigen::all), steps(kept, Eigen::all), threads);
    progress.Advance(static_cast<double>(count * plan.landmarks.size()));
  }
  SetRegressorWeights(equations.Solve(plan.penalty), stage);
  return stage;
}

// What may happen between two frames: the head moves, and the expression changes.
void AddMotion(std::vector<Start>& starts, cv::RNG& rng) {
  const auto any_shape = [&]() -> const Shape& {
    return starts[rng.uniform(0, static_cast<int>(starts.size()))].picture->shape;
  };
  for (Start& start : starts) {
    const float amount = std::abs(static_cast<float>(rng.gaussian(1)));
    for (const float sign : {1.0F, -1.0F}) {
      const Shape& other = any_shape();
      const Shape laid_over = Similarity::Fit(other, start.picture->shape)(other);
      for (int i = 0; i < kLandmarks; ++i) start.guess[i] += sign * 0.15F * amount * laid_over[i];
    }
    start.guess = Jitter(start.guess, 2 * amount, 0.02F * amount, 0.022F * amount, rng);
  }
}

}  // namespace

Shape RoughGuess(const LandmarkModel& model, const Shape& truth, cv::RNG& rng) {
  return Jitter(Similarity::Fit(model.mean, truth)(model.mean), 15, 0.11F, 0.06F, rng);
}

RowVector RegressorInputs(const Regressor& regressor, const AlignedFace& face) {
  std::vector<float> values;
  regressor.Describe(face, values);
  for (size_t i = 0; i + 1 < face.modes.size(); ++i) values.push_back(kModeScale * face.modes[i]);
  return Eigen::Map<RowVector>(values.data(), std::ssize(values));
}

void SetRegressorWeights(const LinearMap& map, Regressor& regressor) {
  const Index features = std::ssize(regressor.landmarks) * kSiftSize;
  const Matrix weights = map.weights.leftCols(features);
  regressor.from_features =
      ByteMatrix::Quantize({weights.data(), static_cast<size_t>(weights.size())}, weights.rows());
  regressor.from_modes = WithOffsetColumn(
      {kModeScale * map.weights.rightCols(map.weights.cols() - features), map.offset});
}

cv::Mat1f WithOffsetColumn(const LinearMap& map) {
  cv::Mat1f joined(static_cast<int>(map.weights.rows()), static_cast<int>(map.weights.cols()) + 1);
  Eigen::Map<Matrix>(joined[0], joined.rows, joined.cols) << map.weights, map.offset.transpose();
  return joined;
}

void TrainCascade(const std::vector<FacePicture>& pictures, const LandmarkOptions& options,
                  LandmarkModel& model) {
  cv::RNG rng = MakeRng(options.seed, pictures.size());
  std::vector<Start> starts;
  for (const FacePicture& picture : pictures) {
    for (int i = 0; i < options.starts * Rarity(picture.shape); ++i) {
      starts.push_back({&picture, RoughGuess(model, picture.shape, rng)});
    }
  }
  const std::vector<StagePlan> plans = PlanStages();
  size_t work = 0;
  for (const StagePlan& plan : plans) work += plan.landmarks.size() * starts.size();
  Progress progress("landmark stages", static_cast<double>(work));
  for (const StagePlan& plan : plans) {
    if (plan.tracking && model.tracking.empty()) AddMotion(starts, rng);
    const Regressor& stage =
        (plan.tracking ? model.tracking : model.acquiring)
            .emplace_back(TrainStage(model, plan, starts, options.threads, progress));
    if (plan.tracking) continue;
    ParallelFor(starts.size(), options.threads, [&](size_t i) {
      thread_local AlignedFace face;
      Prepare(model, starts[i], face);
      model.Descend(stage, face);
      starts[i].guess = face.image_from_crop(face.shape);
    });
  }
}

}  // namespace mien

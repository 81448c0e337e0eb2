#pragma once

#include <vector>

#include "core/model/projection.h"
#include "trainer/data/augment.h"
#include "trainer/landmarks/landmark_training.h"

namespace mien {

// Trains the acquiring and tracking stages of a model that has its shape basis.
void TrainCascade(const std::vector<FacePicture>& pictures, const LandmarkOptions& options,
                  LandmarkModel& model);

// The mean shape placed about as badly as a detector's box places it.
Shape RoughGuess(const LandmarkModel& model, const Shape& truth, cv::RNG& rng);

// What a regressor learns from: its features, then the face's modes scaled to a like size.
RowVector RegressorInputs(const Regressor& regressor, const AlignedFace& face);
// Makes `map`, which was fitted to RegressorInputs, the regressor's.
void SetRegressorWeights(const LinearMap& map, Regressor& regressor);

cv::Mat1f WithOffsetColumn(const LinearMap& map);

}  // namespace mien

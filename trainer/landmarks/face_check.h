#pragma once

#include <vector>

#include "trainer/data/augment.h"
#include "trainer/landmarks/landmark_training.h"

namespace mien {

// Trains the check of a model that has its stages. It learns from the model's own fits: to faces,
// to faces with a patch of something else over them, to backgrounds, and to the detector's
// false alarms.
void TrainFaceCheck(const std::vector<FacePicture>& pictures, const LandmarkOptions& options,
                    FaceModel& face_model);

}  // namespace mien

#pragma once

#include <cstdint>
#include <vector>

#include "trainer/landmarks/marked_faces.h"

namespace mien {

struct LandmarkOptions {
  uint64_t seed = 1;
  int threads = 1;
  // Random starts on each of a face's four pictures: as it is, mirrored, and both degraded.
  int starts = 3;
};

// The result does not depend on the number of threads.
FaceModel TrainFaceModel(const std::vector<MarkedFace>& faces, const LandmarkOptions& options);

}  // namespace mien

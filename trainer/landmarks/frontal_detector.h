#pragma once

#include "core/face/detector.h"

namespace mien {

// dlib's frontal face detector. Unpacking it takes a third of a second, so bundles store it ready.
FaceDetector MakeFrontalDetector();

}  // namespace mien

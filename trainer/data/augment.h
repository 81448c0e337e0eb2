#pragma once

#include <opencv2/core.hpp>

#include "core/face/shape.h"

namespace mien {

// A picture with the landmarks of one face in it.
struct FacePicture {
  cv::Mat1b pixels;
  Shape shape;
};

// A copy of the part around the face, shrunk if the face is far larger than features need.
FacePicture CutOut(const cv::Mat1b& picture, const Shape& shape);

FacePicture Mirror(const FacePicture& face);

// The face as an ordinary camera might show it: a random mix of lower resolution, blur, poor light,
// noise and compression.
FacePicture Degrade(const FacePicture& face, cv::RNG& rng);

// A small random rotation, scaling and shift about the shape's centre. The sizes are standard
// deviations, and the shift is in widths of the face.
Shape Jitter(const Shape& shape, float degrees, float scale, float shift, cv::RNG& rng);

}  // namespace mien

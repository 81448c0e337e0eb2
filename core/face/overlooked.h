#pragma once

#include "core/face/face_model.h"

// Where no face was found, these look for why. They cost several searches each.
namespace mien {

// The width of a face that is smaller than `least_face`, or 0.
float FindSmallerFace(const FaceModel& model, const cv::Mat1b& image, float least_face);

// The degrees by which the picture must be turned clockwise to show a face, or 0.
int FindTurnedFace(const FaceModel& model, const cv::Mat1b& image, float least_face);

}  // namespace mien

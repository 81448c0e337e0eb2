#pragma once

#include <vector>

#include "core/base/files.h"
#include "core/face/tracker.h"

namespace mien {

struct MarkedFace {
  cv::Mat1b ReadPixels() const;

  Path path;
  Shape shape;
  // Yaw, pitch and roll in degrees.
  cv::Vec3f pose;
};

struct MarkedFaces {
  std::vector<MarkedFace> training;
  // Rows whose `split` is filled and is not "train".
  std::vector<MarkedFace> held_out;
};

// Columns: path, x_0 to x_67, y_0 to y_67, yaw_deg, pitch_deg, roll_deg, and optionally split.
MarkedFaces ReadMarkedFaces(const Path& table);

// The mean distance of the inner 51 landmarks from the truth, over that between the outer eye
// corners.
float LandmarkError(const Shape& found, const Shape& truth);

struct LandmarkAccuracy {
  int found = 0;
  int judged = 0;
  double mean_error = 0;
  double median_error = 0;
  cv::Vec3d mean_pose_error;
};

// Through the detector and the tracker, as a picture is served.
LandmarkAccuracy MeasureLandmarks(const FaceModel& model, const std::vector<MarkedFace>& faces,
                                  int threads);

}  // namespace mien

#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/face/face_search.h"
#include "core/face/landmarker.h"

namespace mien {

inline constexpr int kDefaultMaxFaces = 32;

// What finds a face and its landmarks.
struct FaceModel {
  FaceDetector detector;
  LandmarkModel landmarks;
};

struct TrackerOptions {
  int max_faces = kDefaultMaxFaces;
  // Jaw to jaw. 0 is FaceSearch's default.
  int min_face_pixels = 0;
  // If any, one face is followed in each, and none elsewhere.
  std::vector<cv::Rect2f> regions;
};

struct Sighting {
  int id = 0;
  // An index into TrackerOptions::regions; 0 if there are none.
  int region = 0;
  const FaceFit& fit;
  const AlignedFace& aligned;
};

// Follows every face of one stream from frame to frame. One thread at a time; the model must
// outlive it.
class FaceTracker {
 public:
  using SightingHandler = std::function<void(const Sighting&)>;

  FaceTracker(const FaceModel& model, TrackerOptions options);

  // Calls `handle` once for each face in view. Time must not go back.
  void Update(const cv::Mat1b& image, int64_t time_us, const SightingHandler& handle);

 private:
  struct Track {
    int id = 0;
    int region = 0;
    // The last fit, and the last one that was clear enough to tell who it was.
    FaceFit last;
    FaceFit clear;
    int64_t seen_us = 0;
    int64_t tried_us = 0;
    bool in_view = false;
    // Someone else has been seen in its place since.
    bool replaced = false;
  };
  class Pass;

  const FaceModel& model_;
  TrackerOptions options_;
  FaceSearch search_;
  std::vector<Track> tracks_;
  int next_id_ = 0;
  std::optional<int64_t> hurried_us_;
};

}  // namespace mien

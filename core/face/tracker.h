#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/face/appearance.h"
#include "core/face/face_search.h"
#include "core/media/frame.h"

namespace mien {

inline constexpr int kDefaultMaxFaces = 32;

struct TrackerOptions {
  int max_faces = kDefaultMaxFaces;
  // Jaw to jaw. 0 follows the picture's size.
  int min_face_pixels = 0;
  // If any, one face is followed in each, and none elsewhere. They are in the first frame's pixels,
  // and grow and shrink with later frames.
  std::vector<cv::Rect2f> regions;
};

struct Sighting {
  int id = 0;
  // An index into TrackerOptions::regions; 0 if there are none.
  int region = 0;
  // In the frame's own pixels, which are coarser than the picture's if it was reduced.
  FaceFit fit;
};

// Follows every face of one stream from frame to frame. One thread at a time; the model must
// outlive it.
class FaceTracker {
 public:
  FaceTracker(const FaceModel& model, TrackerOptions options);

  // The faces in view, by rising id. Time must not go back.
  std::vector<Sighting> Update(const Frame& frame, int64_t time_us);

  // For the last frame, in its own pixels: the least face that was sought, and the widest that was
  // seen and left out for being smaller, or 0.
  float least_face() const { return search_ ? search_->least_face() : 0; }
  float widest_too_small() const { return widest_too_small_; }

 private:
  struct Track {
    int id = 0;
    int region = 0;
    FaceFit last;
    Appearance appearance;
    int64_t seen_us = 0;
    int64_t tried_us = 0;
    bool in_view = false;
  };
  class Pass;

  void FitToSize(const Frame& frame);

  const FaceModel& model_;
  TrackerOptions options_;
  cv::Size pixels_;
  std::unique_ptr<FaceSearch> search_;
  std::vector<Track> tracks_;
  int next_id_ = 0;
  std::optional<int64_t> hurried_us_;
  float widest_too_small_ = 0;
};

// The face that the face network makes of a candidate, if the two networks agree that it is one.
std::optional<FaceFit> ConfirmFace(const FaceModel& model, const cv::Mat1b& image,
                                   const Detection& candidate);

}  // namespace mien

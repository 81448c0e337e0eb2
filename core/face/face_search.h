#pragma once

#include <opencv2/core/mat.hpp>

#include <cstdint>
#include <span>
#include <vector>

#include "core/face/face_model.h"

namespace mien {

// The smallest face that a picture may be searched for. It bounds the time of one search, whatever
// the settings and the picture's proportions.
float LeastSearchableFace(cv::Size picture);

// Decides where and when the detector looks for new faces in one stream.
//
// The first frame is scanned whole. After that each face size has a turn in each round of the
// stream's time, and is scanned only where a face-sized patch has changed since it was last
// scanned there. The turns are staggered, so that no one frame pays for them all.
class FaceSearch {
 public:
  // For frames of one size. Throws if `least_face` is too small for it.
  FaceSearch(const FaceModel& model, cv::Size picture, float least_face);

  // `known` are the boxes of faces that need no finding. Time must not go back.
  std::vector<Detection> Search(const cv::Mat1b& image, int64_t time_us,
                                std::span<const cv::Rect2f> known);

  // Gives every size its turn at the next frame, since a face has just been lost.
  void Hurry() { hurry_ = true; }

  // A face is there that there was no room for. The place is scanned again even if it stays still.
  void LookAgain(const cv::Rect2f& box);

  float least_face() const { return least_face_; }

 private:
  struct Size {
    float face_pixels = 0;
    int tick = 0;
    int64_t turns = 0;
    // The thumbnail as each part of it was when last scanned at this size.
    cv::Mat1s scanned;
  };

  cv::Rect CellsOf(cv::Point2f top_left, cv::Point2f bottom_right) const;
  void ScanChanges(const cv::Mat1b& image, const cv::Mat1b& unknown, Size& size,
                   std::vector<Detection>& found) const;

  const FaceModel* model_;
  float least_face_;
  float cell_pixels_;
  cv::Mat1b thumbnail_;
  std::vector<Size> sizes_;
  int64_t last_tick_ = 0;
  bool hurry_ = true;
};

}  // namespace mien

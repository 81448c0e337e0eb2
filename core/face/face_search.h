#pragma once

#include <opencv2/core/mat.hpp>

#include <cstdint>
#include <span>
#include <vector>

#include "core/face/detector.h"

namespace mien {

// Decides where and when the detector looks for new faces in one stream.
//
// The first frame is scanned whole. After that each face size has a turn every 0.4 s of the
// stream's time, and is scanned only where a face-sized patch has changed since it was last
// scanned there. The turns are staggered, so that no one frame pays for them all.
class FaceSearch {
 public:
  // `min_face_pixels` of 0 means 60, or a sixteenth of the picture's height if that is more.
  FaceSearch(const FaceDetector& detector, int min_face_pixels);

  // `known` are the boxes of faces that need no finding. Time must not go back.
  std::vector<Detection> Search(const cv::Mat1b& image, int64_t time_us,
                                std::span<const cv::Rect2f> known);

  // Gives every size its turn at the next frame, since a face has just been lost.
  void Hurry() { hurry_ = true; }

 private:
  struct Size {
    float face_pixels = 0;
    int tick = 0;
    int64_t turns = 0;
    // The thumbnail as each part of it was when last scanned at this size.
    cv::Mat1s scanned;
  };

  void Plan(cv::Size picture);
  void ScanChanges(const cv::Mat1b& image, const cv::Mat1b& unknown, Size& size,
                   std::vector<Detection>& found) const;

  const FaceDetector& detector_;
  int min_face_pixels_;
  cv::Size picture_;
  float cell_pixels_ = 1;
  cv::Mat1b thumbnail_;
  std::vector<Size> sizes_;
  int64_t last_tick_ = 0;
  bool hurry_ = false;
};

}  // namespace mien

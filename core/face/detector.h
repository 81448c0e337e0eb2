#pragma once

#include <opencv2/core/mat.hpp>

#include <string>
#include <vector>

#include "core/face/dlib_filters.h"

namespace mien {

struct Detection {
  // dlib stops at 0. Weaker hits are often faces too, and the landmark model can tell which.
  static constexpr float kLeastScore = -0.3F;

  cv::Rect2f box;
  float score = 0;
};

// dlib's HOG face detector, one size and one part of the picture at a time. Immutable; any thread
// may use it.
class FaceDetector {
 public:
  // A scan finds faces this much larger or smaller than asked for, so sizes go up in these steps.
  static constexpr float kSizeStep = 1.2F;

  // `serialized` is a dlib object_detector. Throws if it is damaged.
  explicit FaceDetector(std::string serialized);

  // Finds faces about `face_pixels` from jaw to jaw whose centres are in `centres`. The result is
  // appended to `found`.
  void Scan(const cv::Mat1b& image, cv::Rect2f centres, float face_pixels,
            std::vector<Detection>& found, float least_score = Detection::kLeastScore) const;

  const std::string& serialized() const { return serialized_; }

 private:
  std::string serialized_;
  std::vector<FaceFilter> filters_;
};

// Of the detections that overlap, keeps the best. The largest come first.
std::vector<Detection> SuppressOverlaps(std::vector<Detection> detections);

}  // namespace mien

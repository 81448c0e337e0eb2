#pragma once

#include <opencv2/core/mat.hpp>

#include <vector>

#include "core/face/shape.h"
#include "core/network/network.h"

namespace mien {

struct Detection {
  cv::Rect2f Box() const;

  // From a face that is centred on 0 and is 1 from jaw to jaw.
  Similarity image_from_face;
  float log_odds = 0;
};

// Finds faces, one range of sizes and one part of the picture at a time. bundle.proto describes the
// fields. Any thread may use it.
struct FaceDetector {
  // Throws if the parts do not fit together.
  void Validate() const;

  // Appends the faces, from `face_pixels` to `size_step` times that wide, whose centres are in
  // `centres`. Each is found several times over.
  void Scan(const cv::Mat1b& image, cv::Rect2f centres, float face_pixels, float least_score,
            std::vector<Detection>& found) const;

  Network network;
  std::vector<uint8_t> tones;
  float least_face = 0;
  float size_step = 0;
};

// Averages the detections of each face. The largest come first.
std::vector<Detection> MergeDetections(std::vector<Detection> detections);

}  // namespace mien

#pragma once

#include <string>
#include <vector>

#include "core/face/detector.h"
#include "core/face/face_network.h"

namespace mien {

// The crop that SIFT and Gabor features are taken from, and the mean face's landmarks in it.
struct Alignment {
  cv::Size crop_size;
  Shape mean;
};

// What finds, follows and describes a face. bundle.proto describes the fields.
struct FaceModel {
  // A seen picture is known by this many digits of its file's SHA-256.
  static constexpr size_t kSeenDigits = 12;

  bool HasSeen(std::string_view sha256) const;

  FaceDetector detector;
  FaceNetwork network;
  Alignment alignment;
  Rules rules;
  std::string seen_pictures;
};

inline bool FaceModel::HasSeen(std::string_view sha256) const {
  for (size_t at = 0; at < seen_pictures.size(); at += kSeenDigits) {
    if (sha256.starts_with(std::string_view(seen_pictures).substr(at, kSeenDigits))) return true;
  }
  return false;
}

}  // namespace mien

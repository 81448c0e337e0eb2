#pragma once

#include <memory>
#include <opencv2/core/mat.hpp>

#include "core/base/files.h"

namespace mien {

// Writes BGR frames as H.264 in MP4, or one frame as PNG. All get the first one's size.
class VideoWriter {
 public:
  VideoWriter(const Path& path, cv::Size size, bool png);
  ~VideoWriter();

  void Write(const cv::Mat3b& pixels, int64_t timestamp_us);
  void Finish();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mien

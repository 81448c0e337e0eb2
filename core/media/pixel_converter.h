#pragma once

#include <opencv2/core/mat.hpp>

#include "core/media/ffmpeg.h"

namespace mien {

// FFmpeg's frames, of any pixel format, as eight bits a channel. One thread at a time.
class PixelConverter {
 public:
  // It points into the frame if that has such a plane.
  cv::Mat Grey(const AVFrame& frame);
  cv::Mat Bgr(const AVFrame& frame);

 private:
  cv::Mat Convert(const AVFrame& frame, AVPixelFormat format, int type);
  cv::Mat FromDeepGrey(const AVFrame& frame);

  FfmpegPointer<SwsContext> scaler_;
};

}  // namespace mien

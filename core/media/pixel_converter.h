#pragma once

#include <opencv2/core/mat.hpp>

#include "core/media/ffmpeg.h"

namespace mien {

// FFmpeg's frames, of any pixel format, as eight bits a channel. What is transparent turns grey,
// since no viewer shows the pixels under it. One thread at a time.
class PixelConverter {
 public:
  // Raw video often leaves its fourth channel at 0. Unless `trust_alpha`, such a frame is opaque.
  explicit PixelConverter(bool trust_alpha) : trust_alpha_(trust_alpha) {}

  // It points into the frame if that has such a plane.
  cv::Mat Grey(const AVFrame& frame);
  cv::Mat Bgr(const AVFrame& frame);

 private:
  cv::Mat Convert(const AVFrame& frame, AVPixelFormat format, int type);
  cv::Mat FromDeepGrey(const AVFrame& frame);
  cv::Mat OverGrey(const AVFrame& frame, const cv::Mat& pixels) const;

  bool trust_alpha_;
  FfmpegPointer<SwsContext> scaler_;
};

}  // namespace mien

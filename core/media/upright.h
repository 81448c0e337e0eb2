#pragma once

#include <opencv2/core/mat.hpp>

#include "core/media/frame.h"
#include "core/media/packet.h"

namespace mien {

// One of the eight ways to store a picture. To show it, transpose first and then flip.
struct Orientation {
  static Orientation FromExif(int tag);
  static Orientation FromDisplayMatrix(const DisplayMatrix& matrix);

  bool transpose = false;
  bool flip_left_right = false;
  bool flip_top_bottom = false;
};

// Stretches to square pixels and turns the picture. Shares `stored`'s pixels if neither is needed.
cv::Mat MakeUpright(const cv::Mat& stored, Orientation orientation, Fraction pixel_aspect,
                    const DecodeOptions& options);

}  // namespace mien

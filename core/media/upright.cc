#include "core/media/upright.h"

#include <opencv2/imgproc.hpp>

#include <cmath>

#include "core/base/error.h"

namespace mien {

Orientation Orientation::FromExif(int tag) {
  return {.transpose = tag >= 5 && tag <= 8,
          .flip_left_right = tag == 2 || tag == 3 || tag == 6 || tag == 7,
          .flip_top_bottom = tag == 3 || tag == 4 || tag == 7 || tag == 8};
}

Orientation Orientation::FromDisplayMatrix(const DisplayMatrix& matrix) {
  // A stored (p, q) is shown at (a p + c q, b p + d q). The angle alone would miss mirroring.
  const double a = matrix[0];
  const double b = matrix[1];
  const double c = matrix[3];
  const double d = matrix[4];
  if (std::abs(a) >= std::abs(b)) return {.flip_left_right = a < 0, .flip_top_bottom = d < 0};
  return {.transpose = true, .flip_left_right = c < 0, .flip_top_bottom = b < 0};
}

cv::Mat MakeUpright(const cv::Mat& stored, Orientation orientation, Fraction pixel_aspect,
                    const DecodeOptions& options) {
  cv::Mat picture = stored;
  if (pixel_aspect.numerator > 0 && pixel_aspect.denominator > 0) {
    const int64_t width =
        std::llround(1.0 * stored.cols * pixel_aspect.numerator / pixel_aspect.denominator);
    if (width != stored.cols) {
      options.Check(width, stored.rows);
      picture.release();
      cv::resize(stored, picture, {static_cast<int>(width), stored.rows});
    }
  }
  if (orientation.transpose) {
    cv::Mat transposed;
    cv::transpose(picture, transposed);
    picture = transposed;
  }
  if (orientation.flip_left_right || orientation.flip_top_bottom) {
    const int both_or_top_bottom = orientation.flip_left_right ? -1 : 0;
    // The decoder predicts later frames from its own pixels, so those are not flipped in place.
    cv::Mat flipped = picture.data == stored.data ? cv::Mat() : picture;
    cv::flip(picture, flipped, orientation.flip_top_bottom ? both_or_top_bottom : 1);
    picture = flipped;
  }
  return picture;
}

}  // namespace mien

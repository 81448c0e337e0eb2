#pragma once

#include <opencv2/core/types.hpp>

#include <array>
#include <complex>
#include <span>

namespace mien {

inline constexpr int kLandmarks = 68;

// In iBUG order: jaw 0-16, brows 17-26, nose 27-35, eyes 36-47, lips 48-67.
using Shape = std::array<cv::Point2f, kLandmarks>;

// A rotation and scaling, then a shift.
struct Similarity {
  // The least-squares map of `from` onto `to`.
  static Similarity Fit(std::span<const cv::Point2f> from, std::span<const cv::Point2f> to);

  cv::Point2f operator()(cv::Point2f point) const {
    return cv::Point2f(factor.real() * point.x - factor.imag() * point.y,
                       factor.imag() * point.x + factor.real() * point.y) +
           shift;
  }
  Shape operator()(Shape shape) const;
  // `first`, and then this.
  Similarity operator*(const Similarity& first) const {
    return {factor * first.factor, (*this)(first.shift)};
  }
  Similarity Inverse() const;
  cv::Matx23f Matrix() const;

  // Its argument is the clockwise angle.
  std::complex<float> factor = 1;
  cv::Point2f shift;
};

cv::Rect2f BoundingBox(const Shape& shape);
cv::Point2f Centre(const cv::Rect2f& box);
cv::Point2f Centroid(std::span<const cv::Point2f> points);

// The shape as it is in the mirrored picture, where left and right landmarks trade places.
Shape Mirrored(const Shape& shape, int picture_width);

}  // namespace mien

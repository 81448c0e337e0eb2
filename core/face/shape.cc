#include "core/face/shape.h"

#include <algorithm>
#include <numeric>

namespace mien {

Similarity Similarity::Fit(std::span<const cv::Point2f> from, std::span<const cv::Point2f> to) {
  const cv::Point2f from_centre = Centroid(from);
  const cv::Point2f to_centre = Centroid(to);
  std::complex<float> correlation = 0;
  float spread = 0;
  for (size_t i = 0; i < from.size(); ++i) {
    const cv::Point2f a = from[i] - from_centre;
    const cv::Point2f b = to[i] - to_centre;
    correlation += std::complex<float>(a.dot(b), a.x * b.y - a.y * b.x);
    spread += a.dot(a);
  }
  Similarity map{.factor = correlation / spread};
  map.shift = to_centre - map(from_centre);
  return map;
}

Shape Similarity::operator()(Shape shape) const {
  for (cv::Point2f& point : shape) point = (*this)(point);
  return shape;
}

Similarity Similarity::Inverse() const {
  Similarity inverse{.factor = std::conj(factor) / std::norm(factor)};
  inverse.shift = -inverse(shift);
  return inverse;
}

cv::Matx23f Similarity::Matrix() const {
  return {factor.real(), -factor.imag(), shift.x, factor.imag(), factor.real(), shift.y};
}

cv::Rect2f BoundingBox(const Shape& shape) {
  const auto [left, right] = std::ranges::minmax(shape, {}, &cv::Point2f::x);
  const auto [top, bottom] = std::ranges::minmax(shape, {}, &cv::Point2f::y);
  return {left.x, top.y, right.x - left.x, bottom.y - top.y};
}

cv::Point2f Centre(const cv::Rect2f& box) { return (box.tl() + box.br()) / 2; }

cv::Point2f Centroid(std::span<const cv::Point2f> points) {
  return std::accumulate(points.begin(), points.end(), cv::Point2f()) /
         static_cast<float>(points.size());
}

Shape Mirrored(const Shape& shape, int picture_width) {
  static constexpr std::array<int, kLandmarks> kOpposite = {
      16, 15, 14, 13, 12, 11, 10, 9,  8,  7,  6,  5,  4,  3,  2,  1,  0,  26, 25, 24, 23, 22, 21,
      20, 19, 18, 17, 27, 28, 29, 30, 35, 34, 33, 32, 31, 45, 44, 43, 42, 47, 46, 39, 38, 37, 36,
      41, 40, 54, 53, 52, 51, 50, 49, 48, 59, 58, 57, 56, 55, 64, 63, 62, 61, 60, 67, 66, 65};
  Shape mirrored;
  for (int i = 0; i < kLandmarks; ++i) {
    mirrored[kOpposite[i]] = {static_cast<float>(picture_width - 1) - shape[i].x, shape[i].y};
  }
  return mirrored;
}

}  // namespace mien

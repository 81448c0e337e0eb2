#include <numbers>
#include <opencv2/features2d.hpp>
#include <opencv2/imgproc.hpp>

#include "core/features/gabor.h"
#include "core/features/products.h"
#include "core/features/sift.h"
#include "core/features/warp.h"
#include "tests/support/cpu_targets.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

class Features : public OnEachCpuTarget {
 protected:
  // Not a whole number of any target's vectors wide.
  cv::Mat1b face_ = Scene({{.centre = {68, 72}, .width = 100}}, {136, 144});
};

INSTANTIATE_TEST_SUITE_P(Kernels, Features, Features::Targets(), Features::NameOf);

// From the definition, with angles and one triangular window a cell.
cv::Mat1f PlainRootSift(const cv::Mat1b& image, cv::Point2f point, double cell) {
  cv::Mat1f histogram(1, kSiftSize, 0.0F);
  for (int y = 1; y + 1 < image.rows; ++y) {
    for (int x = 1; x + 1 < image.cols; ++x) {
      const cv::Point2d gradient(image(y, x + 1) - image(y, x - 1),
                                 image(y + 1, x) - image(y - 1, x));
      const double direction = std::atan2(gradient.y, gradient.x) * 4 / std::numbers::pi;
      for (int i = 0; i < kSiftSize; ++i) {
        const auto [row, column] = std::div(i / 8, 4);
        const double across = 1 - std::abs((x - double{point.x}) / cell - (column - 1.5));
        const double down = 1 - std::abs((y - double{point.y}) / cell - (row - 1.5));
        if (across <= 0 || down <= 0) continue;
        const double turn = 1 - std::abs(std::remainder(direction - i % 8, 8));
        histogram(i) +=
            static_cast<float>(cv::norm(gradient) * across * down * std::max(0.0, turn));
      }
    }
  }
  cv::sqrt(histogram / cv::sum(histogram)[0], histogram);
  return histogram;
}

TEST_P(Features, SiftFollowsItsDefinition) {
  SiftPyramid pyramid;
  pyramid.Compute(face_);
  cv::Mat1f descriptor(1, kSiftSize);
  for (int level = 0; level < kSiftLevels; ++level) {
    for (const cv::Point2f point :
         {cv::Point2f(45.3F, 50.8F), cv::Point2f(70, 88.5F), cv::Point2f(91.7F, 61)}) {
      pyramid.Describe(level, point, descriptor[0]);
      EXPECT_GT(descriptor.dot(PlainRootSift(face_, point, 4 << level)), 0.98) << level << point;
      EXPECT_NEAR(cv::norm(descriptor), 1, 0.02);
    }
  }
}

TEST_P(Features, SiftMatchesOpenCvsAtTheSamePointAndNoOther) {
  std::vector<cv::KeyPoint> points;
  points.reserve(9);
  // OpenCV's cells are one and a half sizes wide.
  for (int i = 0; i < 9; ++i)
    points.emplace_back(cv::Point(44 + 24 * (i % 3), 48 + 24 * (i / 3)), 16.0F / 3, 0);
  cv::Mat1f theirs;
  cv::SIFT::create(0, 3, 0.04, 10, 0.6)->compute(face_, points, theirs);
  SiftPyramid pyramid;
  pyramid.Compute(face_);
  for (int i = 0; i < theirs.rows; ++i) {
    cv::Mat1f ours(1, kSiftSize);
    pyramid.Describe(1, points[i].pt, ours[0]);
    // OpenCV's directions go the other way round.
    for (int cell = 0; cell < kSiftSize; cell += 8)
      std::reverse(&ours(cell + 1), &ours(cell + 1) + 7);
    for (int other = 0; other < theirs.rows; ++other) {
      cv::Mat1f rooted;
      cv::sqrt(theirs.row(other) / cv::sum(theirs.row(other))[0], rooted);
      EXPECT_EQ(ours.dot(rooted) > 0.95, other == i)
          << i << " " << other << " " << ours.dot(rooted);
    }
  }
}

TEST_P(Features, SiftIsEmptyFarOutsideTheImage) {
  SiftPyramid pyramid;
  pyramid.Compute(face_);
  cv::Mat1f descriptor(1, kSiftSize);
  for (const float far : {-1e9F, 1e9F, NAN}) {
    pyramid.Describe(2, {far, far}, descriptor[0]);
    EXPECT_EQ(cv::norm(descriptor), 0);
  }
}

TEST_P(Features, GaborMatchesFilter2D) {
  const cv::Point point(47, 55);
  cv::Mat1f expected(1, kGaborSize);
  for (int i = 0; i < kGaborSize; ++i) {
    const double wavelength = kGaborWavelengths[i / kGaborDirections];
    const int side = 2 * cvCeil(1.25 * wavelength) + 1;
    const auto kernel = [&](double length, double phase) {
      // OpenCV's kernel is flipped both ways, which magnitudes do not notice.
      return cv::getGaborKernel({side, side}, wavelength / 2,
                                i % kGaborDirections * std::numbers::pi / kGaborDirections, length,
                                1, phase);
    };
    const cv::Mat envelope = kernel(1e12, 0) / cv::sum(kernel(1e12, 0))[0];
    cv::Point2d response;
    for (const auto& [phase, part] :
         {std::pair(0.0, &response.x), std::pair(std::numbers::pi / 2, &response.y)}) {
      const cv::Mat wave = kernel(wavelength, phase) / cv::sum(kernel(1e12, 0))[0];
      cv::Mat1d filtered;
      cv::filter2D(cv::Mat1d(face_), filtered, CV_64F, wave - cv::sum(wave)[0] * envelope);
      *part = filtered(point);
    }
    expected(i) = static_cast<float>(cv::norm(response));
  }
  // With the floor that keeps noise on flat skin from being blown up.
  cv::sqrt(expected / (cv::sum(expected)[0] + 0.02 * kGaborSize), expected);
  cv::Mat1f descriptor(1, kGaborSize);
  DescribeGabor(face_, point, descriptor[0]);
  EXPECT_LT(cv::norm(descriptor, expected, cv::NORM_INF), 1e-4);
}

TEST_P(Features, WarpMatchesOpenCvs) {
  const cv::Matx23f map(0.8F, -0.35F, 20.25F, 0.35F, 0.8F, -15.5F);
  cv::Mat1b ours(101, 171);
  Warp(face_, map, ours);
  cv::Mat1b theirs;
  cv::warpAffine(face_, theirs, map, ours.size(), cv::INTER_LINEAR | cv::WARP_INVERSE_MAP,
                 cv::BORDER_REPLICATE);
  EXPECT_LE(cv::norm(ours, theirs, cv::NORM_INF), 3);
}

TEST_P(Features, ProductsMatchOpenCvs) {
  cv::RNG rng(1);
  for (const int size : {1, 37, 640}) {
    cv::Mat1f matrix(5, size);
    cv::Mat1f vector(size, 1);
    rng.fill(matrix, cv::RNG::UNIFORM, -1, 1);
    rng.fill(vector, cv::RNG::UNIFORM, -1, 1);
    cv::Mat1f product(5, 1);
    Multiply(matrix[0], {vector[0], vector.total()}, {product[0], 5});
    EXPECT_LT(cv::norm(product, matrix * vector), 1e-4);
  }
}

}  // namespace
}  // namespace mien

#include "trainer/data/augment.h"

#include <opencv2/imgproc.hpp>

#include <cmath>
#include <numbers>

#include "core/media/jpeg.h"

namespace mien {
namespace {

FacePicture Shrink(const FacePicture& face, float factor) {
  FacePicture small;
  cv::resize(face.pixels, small.pixels, {}, factor, factor, cv::INTER_AREA);
  small.shape = Similarity{factor, cv::Point2f(factor - 1, factor - 1) / 2}(face.shape);
  return small;
}

// Brighter on one side, darker overall, and with another tone curve.
void Relight(cv::Mat1f& light, cv::RNG& rng) {
  cv::pow(light / 255, rng.uniform(0.75, 1.4), light);
  cv::Mat1f corners(2, 2);
  rng.fill(corners, cv::RNG::UNIFORM, 0.5, 1.2);
  cv::Mat1f gain;
  cv::resize(corners, gain, light.size());
  light = light.mul(gain, 255 * rng.uniform(0.35, 1.0));
}

}  // namespace

FacePicture CutOut(const cv::Mat1b& picture, const Shape& shape) {
  constexpr float kWidestFace = 320;
  const cv::Rect2f box = BoundingBox(shape);
  const cv::Point2f reach = cv::Point2f(1.1F, 1.1F) * std::max(box.width, box.height);
  const cv::Rect part = cv::Rect(cv::Point(Centre(box) - reach), cv::Point(Centre(box) + reach)) &
                        cv::Rect({}, picture.size());
  const FacePicture face{picture(part).clone(),
                         Similarity{.shift = -cv::Point2f(part.tl())}(shape)};
  return box.width > kWidestFace ? Shrink(face, kWidestFace / box.width) : face;
}

FacePicture Mirror(const FacePicture& face) {
  FacePicture mirrored{.shape = Mirrored(face.shape, face.pixels.cols)};
  cv::flip(face.pixels, mirrored.pixels, 1);
  return mirrored;
}

FacePicture Degrade(const FacePicture& face, cv::RNG& rng) {
  const auto often = [&] { return rng.uniform(0, 2) == 1; };
  const float shrunk_width = rng.uniform(55.0F, 150.0F);
  FacePicture degraded = Shrink(face, std::min(1.0F, shrunk_width / BoundingBox(face.shape).width));
  cv::Mat1f light;
  degraded.pixels.convertTo(light, CV_32F);
  if (often()) cv::GaussianBlur(light, light, {}, rng.uniform(0.3, 1.1), rng.uniform(0.3, 1.1));
  if (often()) Relight(light, rng);
  if (often()) {
    cv::Mat1f noise(light.size());
    rng.fill(noise, cv::RNG::NORMAL, 0, rng.uniform(0.5, 4.0));
    light += noise;
  }
  light.convertTo(degraded.pixels, CV_8U);
  if (often())
    degraded.pixels = DecodeJpeg(EncodeJpeg(degraded.pixels, rng.uniform(25, 85)), {}).pixels;
  return degraded;
}

Shape Jitter(const Shape& shape, float degrees, float scale, float shift, cv::RNG& rng) {
  const auto normal = [&](float deviation) { return static_cast<float>(rng.gaussian(deviation)); };
  const float size = std::exp(normal(scale));
  Similarity move{.factor = std::polar(size, normal(degrees * std::numbers::pi_v<float> / 180))};
  const float pixels = shift * BoundingBox(shape).width;
  const cv::Point2f centre = Centroid(shape);
  move.shift = centre - move(centre) + cv::Point2f{normal(pixels), normal(pixels)};
  return move(shape);
}

}  // namespace mien

#include "core/features/gabor.h"

#include <opencv2/imgproc.hpp>

#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <vector>

#include "core/features/products.h"

namespace mien {
namespace {

struct FilterBank {
  int side = 0;
  // The real and then the imaginary part of each direction.
  std::vector<float> filters;
};

FilterBank MakeFilterBank(float wavelength) {
  const double sigma = wavelength / 2.0;
  const int radius = cvCeil(2.5 * sigma);
  FilterBank bank{.side = 2 * radius + 1};
  const cv::Mat1d gaussian = cv::getGaussianKernel(bank.side, sigma);
  for (int direction = 0; direction < kGaborDirections; ++direction) {
    const std::complex<double> frequency = std::polar(
        2 * std::numbers::pi / wavelength, std::numbers::pi * direction / kGaborDirections);
    std::vector<double> envelope;
    std::vector<std::complex<double>> wave;
    for (int y = -radius; y <= radius; ++y) {
      for (int x = -radius; x <= radius; ++x) {
        envelope.push_back(gaussian(y + radius) * gaussian(x + radius));
        wave.push_back(std::polar(1.0, x * frequency.real() + y * frequency.imag()));
      }
    }
    const std::complex<double> mean =
        std::inner_product(envelope.begin(), envelope.end(), wave.begin(), std::complex<double>());
    for (const bool real : {true, false}) {
      for (size_t i = 0; i < wave.size(); ++i) {
        const std::complex<double> tap = envelope[i] * (wave[i] - mean);
        bank.filters.push_back(static_cast<float>(real ? tap.real() : tap.imag()));
      }
    }
  }
  return bank;
}

}  // namespace

void DescribeGabor(const cv::Mat1b& image, cv::Point2f point, float* descriptor) {
  constexpr float kFlatTotal = 0.02F * kGaborSize;
  static const std::vector<FilterBank> kBanks = [] {
    std::vector<FilterBank> banks;
    banks.reserve(kGaborWavelengths.size());
    for (const float wavelength : kGaborWavelengths) banks.push_back(MakeFilterBank(wavelength));
    return banks;
  }();
  thread_local std::array<cv::Mat1f, kGaborWavelengths.size()> patches;
  // getRectSubPix repeats the edge, but only for centres inside the image.
  point = {std::fmin(std::fmax(point.x, 0.0F), static_cast<float>(image.cols - 1)),
           std::fmin(std::fmax(point.y, 0.0F), static_cast<float>(image.rows - 1))};
  float* magnitude = descriptor;
  for (size_t scale = 0; scale < kBanks.size(); ++scale) {
    const FilterBank& bank = kBanks[scale];
    cv::Mat1f& patch = patches[scale];
    cv::getRectSubPix(image, {bank.side, bank.side}, point, patch, CV_32F);
    std::array<float, size_t{2} * kGaborDirections> parts{};
    Multiply(bank.filters.data(), {patch[0], patch.total()}, parts);
    for (size_t i = 0; i < parts.size(); i += 2) {
      *magnitude++ = std::sqrt(parts[i] * parts[i] + parts[i + 1] * parts[i + 1]);
    }
  }
  const float total = std::accumulate(descriptor, magnitude, kFlatTotal);
  for (int i = 0; i < kGaborSize; ++i) descriptor[i] = std::sqrt(descriptor[i] / total);
}

}  // namespace mien

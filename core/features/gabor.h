#pragma once

#include <opencv2/core/mat.hpp>

#include <array>

namespace mien {

inline constexpr std::array<float, 5> kGaborWavelengths = {3, 4.25F, 6, 8.5F, 12};
inline constexpr int kGaborDirections = 8;
inline constexpr int kGaborSize = kGaborWavelengths.size() * kGaborDirections;

// Writes kGaborSize values: for each wavelength, the magnitudes in directions 22.5 degrees apart.
//
// A filter is exp(-r^2 / 2 sigma^2) * exp(2 pi i u / wavelength), with sigma half the wavelength,
// cut at ceil(2.5 sigma) pixels, blind to constant brightness and of unit envelope sum. As for
// RootSIFT, the magnitudes are divided by their sum and rooted, which takes out contrast.
void DescribeGabor(const cv::Mat1b& image, cv::Point2f point, float* descriptor);

}  // namespace mien

#pragma once

#include <span>

#include "core/model/projection.h"

namespace mien {

// Both fit one linear function of the rows of `x` for each value of `cs`, and return them as the
// rows of a map. Samples are centred and scaled to unit total variance first, so that one grid of C
// serves every embedding; the map takes them as they were. C weighs the mean loss against the
// squared weights, and so means the same for any number of samples.

// `classes` are 0 and 1, and weigh the same in all. Scores are positive for class 1.
LinearMap FitSvms(Matrix x, std::span<const int> classes, std::span<const double> cs);

LinearMap FitRidges(Matrix x, std::span<const float> targets, std::span<const double> cs);

}  // namespace mien

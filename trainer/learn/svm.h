#pragma once

#include <span>

#include "core/model/projection.h"

namespace mien {

// For each C, minimises (|w|^2 + b^2) / 2 + C mean(max(0, 1 - y (w x + b))^2) / 2, where the two
// classes weigh the same in the mean. `classes` are 0 and 1. Each C starts from the one before.
//
// That is LIBLINEAR's primal L2-loss problem, here by the modified Newton method of Keerthi and
// DeCoste (2005) on dense rows: LIBLINEAR's sparse ones take four times the memory, and no SIMD.
LinearMap SolveSvms(const Matrix& x, std::span<const int> classes, std::span<const double> cs);

}  // namespace mien

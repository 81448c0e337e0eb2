#pragma once

#include <span>

namespace mien {

// product = matrix * vector. The matrix is product.size() rows, one after another.
void Multiply(const float* matrix, std::span<const float> vector, std::span<float> product);

}  // namespace mien

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace mien {

// product = matrix * vector. The matrix is product.size() rows, one after another.
void Multiply(const float* matrix, std::span<const float> vector, std::span<float> product);

// A matrix of signed bytes with a scale a row. A quarter the size of floats, so the weights that
// every frame needs stay in the cache.
struct ByteMatrix {
  // `values` is `rows` rows, each a multiple of 32 long.
  static ByteMatrix Quantize(std::span<const float> values, size_t rows);

  // The vector's values must be within [-1, 1], and are rounded to 1/1024.
  void Multiply(std::span<const float> vector, std::span<float> product) const;

  std::vector<int8_t> weights;
  std::vector<float> scales;
};

}  // namespace mien

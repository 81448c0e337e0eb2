#pragma once

#include <functional>

#include "core/model/projection.h"

namespace mien {

struct PcaOptions {
  // The share of the variance to keep; 1 keeps all.
  double energy = 0.98;
  // 0 for no limit, or kAlternatingDims where the data is too large to hold.
  Index max_dims = 0;
  // Data with more values than this is never held whole. This many take 500 MB.
  Index max_held_values = 125'000'000;
  int alternations = 2;
};

inline constexpr Index kAlternatingDims = 512;

// Samples that need not fit in memory.
struct SampleBlocks {
  Index rows = 0;
  Index columns = 0;
  // Reads rows first, first + step, ... up to `count` of them.
  std::function<Matrix(Index first, Index count, Index step)> read;

  void ForEach(const std::function<void(Index first, Matrix block)>& use) const;
};

// Orthonormal directions by falling variance. Throws if the samples do not vary.
LinearMap FitPca(Matrix samples, const PcaOptions& options);

// Directly if the samples can be held, and otherwise by the paper's alternating least squares,
// started from the PCA of a subset. That takes memory for one block, and time linear in the rows.
LinearMap FitPca(const SampleBlocks& samples, const PcaOptions& options);
bool NeedsAlternating(const SampleBlocks& samples, const PcaOptions& options);

}  // namespace mien

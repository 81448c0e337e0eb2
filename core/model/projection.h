#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "core/model/matrix.h"

namespace mien {

// The steps that reductions are made of. bundle.proto gives their formulas.

struct Selection {
  struct Range {
    auto operator<=>(const Range&) const = default;
    int begin = 0;
    int end = 0;
  };
  auto operator<=>(const Selection&) const = default;
  Index size() const;
  // Joins it to the last range if they touch.
  void Append(Range range) {
    if (ranges.empty() || ranges.back().end != range.begin) return ranges.push_back(range);
    ranges.back().end = range.end;
  }
  // Copies the selected values of one sample.
  void Copy(const float* from, float* to) const;

  std::vector<Range> ranges;
};

struct LinearMap {
  // One row an output.
  Matrix weights;
  RowVector offset;
};

// Training samples that new ones are compared with.
class References {
 public:
  References() = default;
  explicit References(Matrix rows)
      : rows_(std::move(rows)), norms_(rows_.rowwise().squaredNorm()) {}

  const Matrix& rows() const { return rows_; }
  // One row for each of `samples`, one column for each reference.
  Matrix SquaredDistances(const Matrix& samples) const;

 private:
  Matrix rows_;
  RowVector norms_;
};

struct KernelMap {
  References references;
  float gamma = 0;
};

struct NeighbourMap {
  References references;
  Matrix embeddings;
  int count = 0;
};

// A step, applied to the output of another projection or else to the features. Immutable, and
// shared between the AUs that use it.
struct Projection {
  using Pointer = std::shared_ptr<const Projection>;
  using Step = std::variant<Selection, LinearMap, KernelMap, NeighbourMap>;

  static Pointer Chain(Pointer input, Step step);

  // This step alone, on each row.
  Matrix ApplyStep(const Matrix& rows) const;
  // Throws if the step cannot take `inputs` values.
  Index OutputsFor(Index inputs) const;
  // The numbers that the step stores, which is also about its multiplications for one sample.
  Index Parameters() const;

  Pointer input;
  Step step;
};

// The whole chain on each row. A null projection changes nothing.
Matrix Project(const Projection::Pointer& projection, Matrix rows);

Matrix GaussianKernel(Matrix squared_distances, float gamma);

// The indices of the `count` smallest distances, nearest first.
std::vector<int> Nearest(std::span<const float> distances, int count);

// The weights, summing to 1, that best rebuild a sample from its neighbours. `local_gram`, G, holds
// the products of their offsets from it. Solves (G + 1e-3 trace(G) I) w = 1 (Saul and Roweis,
// 2003).
RowVector RebuildingWeights(Eigen::MatrixXd local_gram);

}  // namespace mien

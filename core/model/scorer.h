#pragma once

#include <span>
#include <vector>

#include <optional>

#include "core/model/kernel_bank.h"

namespace mien {

// weights * projection(features) + bias
struct Classifier {
  // The same function with every trailing linear step multiplied into the weights.
  Classifier Folded() const;

  Projection::Pointer projection;
  RowVector weights;
  float bias = 0;
};

// Scores many classifiers at once. They are folded, and a projection that several share is applied
// once. Immutable; any thread may use it.
class Scorer {
 public:
  explicit Scorer(const std::vector<Classifier>& classifiers);

  // One row of scores, in the classifiers' order, for each row of features.
  Matrix Score(const Matrix& features) const;

 private:
  struct Stage {
    // Null for the features, and where the input's bank does the work.
    Projection::Pointer projection;
    // An earlier stage.
    size_t input = 0;
    std::vector<Index> classifiers;
    Matrix weights;
    // The later stages that are kernel maps of this one.
    std::vector<size_t> kernels;
    std::optional<KernelBank> bank;
  };

  size_t StageOf(const Projection::Pointer& projection);
  void PoolKernels(Stage& input);

  // The first is the features themselves.
  std::vector<Stage> stages_{1};
  RowVector biases_;
};

}  // namespace mien

#pragma once

#include <vector>

#include "core/model/projection.h"

namespace mien {

// Kernel maps that take the same input. KDA gives each AU its own, drawn from the same training
// faces, so each face is held and compared once. Immutable; any thread may use it.
class KernelBank {
 public:
  explicit KernelBank(const std::vector<const KernelMap*>& maps);

  // Each map's output.
  std::vector<Matrix> Apply(const Matrix& rows) const;

 private:
  struct Kernel {
    std::vector<int> references;
    float gamma = 0;
  };

  std::vector<Kernel> kernels_;
  References references_;
};

}  // namespace mien

// Apart from solvers.cc, because Spectra is slow to compile.

#include <Spectra/SymEigsSolver.h>

#include <algorithm>

#include "core/base/error.h"
#include "trainer/reduce/solvers.h"

namespace mien {
namespace {

// With the names that Spectra calls.
struct SymmetricOperator {
  using Scalar = double;
  Index rows() const { return size; }
  Index cols() const { return size; }
  void perform_op(const double* in, double* out) const { apply(in, out); }

  Index size;
  const std::function<void(const double*, double*)>& apply;
};

}  // namespace

Eigenpairs TopEigenpairs(Index size, Index count,
                         const std::function<void(const double*, double*)>& apply) {
  SymmetricOperator op{size, apply};
  count = std::min(count, size - 1);
  Spectra::SymEigsSolver<SymmetricOperator> solver(op, count, std::min(size, 2 * count + 20));
  solver.init();
  solver.compute(Spectra::SortRule::LargestAlge, 500, 1e-5);
  if (solver.info() != Spectra::CompInfo::Successful) {
    throw Error("the eigenproblem did not converge; try fewer dimensions");
  }
  return {solver.eigenvalues().transpose().cast<float>(),
          solver.eigenvectors().transpose().cast<float>()};
}

}  // namespace mien

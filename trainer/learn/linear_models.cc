#include "trainer/learn/linear_models.h"

#include <cmath>

#include "core/base/error.h"
#include "trainer/learn/svm.h"
#include "trainer/reduce/solvers.h"

namespace mien {
namespace {

// Runs `fit` on standardised samples, in the smaller of feature space and their own span.
template <typename Fit>
LinearMap FitStandardised(Matrix x, const Fit& fit) {
  const RowVector mean = CentreRows(x);
  const float spread = std::sqrt(x.rowwise().squaredNorm().mean());
  if (spread == 0) throw Error("every sample has the same features");
  x /= spread;
  LinearMap map;
  if (x.rows() < x.cols()) {
    const SampleSpan span(x);
    map = fit(span.coordinates());
    map.weights = span.ToFeatures(std::move(map.weights), x);
  } else {
    map = fit(x);
  }
  map.weights /= spread;
  map.offset -= mean * map.weights.transpose();
  return map;
}

}  // namespace

LinearMap FitSvms(Matrix x, std::span<const int> classes, std::span<const double> cs) {
  return FitStandardised(std::move(x), [&](const Matrix& z) { return SolveSvms(z, classes, cs); });
}

LinearMap FitRidges(Matrix x, std::span<const float> targets, std::span<const double> cs) {
  return FitStandardised(std::move(x), [&](const Matrix& z) {
    NormalEquations equations;
    equations.Add(z, Eigen::Map<const Matrix>(targets.data(), z.rows(), 1));
    LinearMap map{Matrix(cs.size(), z.cols()), RowVector(cs.size())};
    for (Index i = 0; i < std::ssize(cs); ++i) {
      const LinearMap one = equations.Solve(static_cast<float>(1 / cs[i]));
      map.weights.row(i) = one.weights;
      map.offset[i] = one.offset[0];
    }
    return map;
  });
}

}  // namespace mien

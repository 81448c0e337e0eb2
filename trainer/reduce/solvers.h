#pragma once

#include <functional>

#include "core/model/projection.h"

// The linear algebra that every reduction and regression shares. Vectors are rows throughout.
namespace mien {

struct Eigenpairs {
  RowVector values;
  Matrix vectors;
};

// x x'
Matrix RowProducts(const Matrix& x);
// sum += x' x. The result is the same for any number of threads.
void AddColumnProducts(const Matrix& x, Matrix& sum, int threads = 1);
Matrix ColumnProducts(const Matrix& x);

// Subtracts the mean row, and returns it.
RowVector CentreRows(Matrix& x);

// The largest eigenvalues of a positive semi-definite matrix: at most `count`, and no more than
// hold `energy` of the trace. Those lost in rounding error are left out.
Eigenpairs TopEigenpairs(Matrix symmetric, Index count, double energy = 1);

// The same for a symmetric operator `apply(in, out)` on vectors of `size`, by Lanczos iteration.
Eigenpairs TopEigenpairs(Index size, Index count,
                         const std::function<void(const double*, double*)>& apply);

// The top solutions of a v = value b v, with v' b v = 1. A singular `b` gets a tiny ridge.
Eigenpairs TopGeneralizedEigenpairs(const Matrix& a, const Matrix& b, Index count);

// The smallest eigenvalues of a positive semi-definite matrix whose rows sum to 0, without the
// constant vector.
Eigenpairs BottomEigenpairs(Eigen::MatrixXd symmetric, Index count);

// rows (symmetric + ridge I)^-1
Matrix SolveRidge(Matrix symmetric, float ridge, Matrix rows);

// Rows z with z z' = x x' + (a trace of ridge): the samples in a basis of their own span, which is
// all that a linear classifier can tell apart. Weights w on z are the weights ToFeatures(w) on x.
class SampleSpan {
 public:
  explicit SampleSpan(const Matrix& x);

  const Matrix& coordinates() const { return coordinates_; }
  Matrix ToFeatures(Matrix weights, const Matrix& x) const;

 private:
  Matrix coordinates_;
};

// Ridge regression with an intercept, on data that arrives in blocks.
class NormalEquations {
 public:
  void Add(Matrix x, const Matrix& y, int threads = 1);
  // Minimises the mean squared error plus `penalty` times the squared weights.
  LinearMap Solve(float penalty) const;

 private:
  // Near the mean, so that single precision is not spent on it.
  RowVector origin_;
  Matrix xx_;
  Matrix yx_;
  RowVector x_sum_;
  RowVector y_sum_;
  float count_ = 0;
};

}  // namespace mien

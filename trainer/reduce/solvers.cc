#include "trainer/reduce/solvers.h"

#include <cblas.h>
#define LAPACK_COMPLEX_CPP
#define HAVE_LAPACK_CONFIG_H
#include <lapacke.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/parallel.h"

// LAPACK is called column-major, where a symmetric matrix is itself, its upper triangle is the
// row-major lower one, and a vector in a column is a row.
namespace mien {
namespace {

int Narrow(Index size) { return static_cast<int>(size); }

void CheckLapack(int info, const char* problem) {
  if (info != 0)
    throw Error("{} failed (LAPACK's code {}); are the features finite?", problem, info);
}

// In tiles, since a column of a large matrix misses the cache at every step.
void MirrorLowerTriangle(Matrix& matrix) {
  constexpr Index kTile = 32;
  for (Index top = 0; top < matrix.rows(); top += kTile) {
    const Index bottom = std::min(top + kTile, matrix.rows());
    for (Index j = 0; j < bottom; ++j) {
      for (Index i = std::max(top, j + 1); i < bottom; ++i) {
        matrix(j, i) = matrix(i, j);
      }
    }
  }
}

// How many of the falling `values` to keep.
Index CountKept(const RowVector& values, double trace, Index count, double energy) {
  constexpr float kRoundingError = 1e-6F;
  Index kept = 0;
  for (double sum = 0; kept < std::min(count, values.size()); ++kept) {
    if (values[kept] <= kRoundingError * values[0] || (energy < 1 && sum >= energy * trace)) break;
    sum += values[kept];
  }
  return kept;
}

// Only the eigenvectors that are kept are turned back from the tridiagonal basis.
Eigenpairs DenseEigenpairs(Matrix symmetric, double trace, Index count, double energy) {
  const int size = Narrow(symmetric.rows());
  RowVector values(size);
  RowVector off_diagonal(size);
  RowVector reflectors(size);
  CheckLapack(LAPACKE_ssytrd(LAPACK_COL_MAJOR, 'L', size, symmetric.data(), size, values.data(),
                             off_diagonal.data(), reflectors.data()),
              "tridiagonalisation");
  Matrix vectors(size, size);
  // LAPACKE would ask for the size of the workspace in a float, which rounds it down past 4,096
  // rows.
  std::vector<float> work(1 + (static_cast<size_t>(size) + 4) * size);
  std::vector<int> integer_work(3 + 5 * size);
  CheckLapack(LAPACKE_sstedc_work(LAPACK_COL_MAJOR, 'I', size, values.data(), off_diagonal.data(),
                                  vectors.data(), size, work.data(), Narrow(std::ssize(work)),
                                  integer_work.data(), Narrow(std::ssize(integer_work))),
              "the eigenproblem");
  values.reverseInPlace();
  const Index kept = CountKept(values, trace, count, energy);
  Eigenpairs pairs{values.head(kept), vectors.bottomRows(kept).colwise().reverse()};
  CheckLapack(LAPACKE_sormtr(LAPACK_COL_MAJOR, 'L', 'L', 'N', size, Narrow(kept), symmetric.data(),
                             size, reflectors.data(), pairs.vectors.data(), size),
              "the eigenproblem");
  return pairs;
}

// Raises the ridge if rounding error has made the matrix indefinite. Fills the lower triangle.
void FactorCholesky(Matrix& symmetric, float ridge) {
  const int size = Narrow(symmetric.rows());
  const Eigen::VectorXf diagonal = symmetric.diagonal();
  for (int attempt = 0; attempt < 8; ++attempt) {
    symmetric.diagonal() = diagonal.array() + ridge;
    if (LAPACKE_spotrf(LAPACK_COL_MAJOR, 'U', size, symmetric.data(), size) == 0) return;
    symmetric.triangularView<Eigen::StrictlyLower>() = symmetric.transpose();
    ridge = std::max({10 * ridge, 1e-6F * diagonal.mean(), 1e-20F});
  }
  throw Error("a covariance matrix is not positive definite; are the features finite?");
}

}  // namespace

Matrix RowProducts(const Matrix& x) {
  Matrix products(x.rows(), x.rows());
  cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, Narrow(x.rows()), Narrow(x.cols()), 1,
              x.data(), Narrow(x.cols()), 0, products.data(), Narrow(x.rows()));
  MirrorLowerTriangle(products);
  return products;
}

void AddColumnProducts(const Matrix& x, Matrix& sum, int threads) {
  constexpr int kPanel = 768;
  const int size = Narrow(x.cols());
  const int panels = (size + kPanel - 1) / kPanel;
  ParallelFor(panels, threads, [&](size_t largest_first) {
    const int first = (panels - 1 - static_cast<int>(largest_first)) * kPanel;
    const int width = std::min(kPanel, size - first);
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, width, Narrow(x.rows()), 1, x.data() + first,
                size, 1, &sum(first, first), size);
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, width, first, Narrow(x.rows()), 1,
                x.data() + first, size, x.data(), size, 1, &sum(first, 0), size);
  });
  MirrorLowerTriangle(sum);
}

Matrix ColumnProducts(const Matrix& x) {
  Matrix products = Matrix::Zero(x.cols(), x.cols());
  AddColumnProducts(x, products);
  return products;
}

RowVector CentreRows(Matrix& x) {
  Eigen::RowVectorXd sum = Eigen::RowVectorXd::Zero(x.cols());
  for (Index row = 0; row < x.rows(); ++row) sum += x.row(row).cast<double>();
  RowVector mean = (sum / x.rows()).cast<float>();
  x.rowwise() -= mean;
  return mean;
}

Eigenpairs TopEigenpairs(Matrix symmetric, Index count, double energy) {
  const Index size = symmetric.rows();
  const double trace = symmetric.diagonal().cast<double>().sum();
  if (trace <= 0) return {RowVector(0), Matrix(0, size)};
  // Lanczos takes about three products an eigenvalue, and tridiagonalisation a third of one a row.
  if (size < 200 || 10 * count > size) {
    return DenseEigenpairs(std::move(symmetric), trace, count, energy);
  }
  RowVector product(size);
  const Eigenpairs pairs = TopEigenpairs(size, count, [&](const double* in, double* out) {
    const RowVector vector = Eigen::Map<const Eigen::RowVectorXd>(in, size).cast<float>();
    cblas_ssymv(CblasRowMajor, CblasUpper, Narrow(size), 1, symmetric.data(), Narrow(size),
                vector.data(), 1, 0, product.data(), 1);
    Eigen::Map<Eigen::RowVectorXd>(out, size) = product.cast<double>();
  });
  const Index kept = CountKept(pairs.values, trace, count, energy);
  return {pairs.values.head(kept), pairs.vectors.topRows(kept)};
}

Eigenpairs TopGeneralizedEigenpairs(const Matrix& a, const Matrix& b, Index count) {
  const int size = Narrow(a.rows());
  for (const double ridge : {1e-7, 1e-5, 1e-3}) {
    Eigen::MatrixXd vectors = a.cast<double>();
    Eigen::MatrixXd right = b.cast<double>();
    right.diagonal().array() += ridge * right.diagonal().mean();
    Eigen::RowVectorXd values(size);
    if (LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, 'V', 'L', size, vectors.data(), size, right.data(),
                       size, values.data()) == 0) {
      count = std::min<Index>(count, size);
      return {values.tail(count).reverse().cast<float>(),
              vectors.rightCols(count).rowwise().reverse().transpose().cast<float>()};
    }
  }
  throw Error("the samples do not vary, or their features are not finite");
}

Eigenpairs BottomEigenpairs(Eigen::MatrixXd symmetric, Index count) {
  // They are the top ones of the inverse. Adding 1 1' sends the constant vector to the far end, and
  // the shift keeps a graph in several pieces invertible.
  const int size = Narrow(symmetric.rows());
  const double scale = symmetric.diagonal().mean();
  const double shift = 1e-9 * scale;
  symmetric.array() += 10 * scale;
  symmetric.diagonal().array() += shift;
  CheckLapack(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', size, symmetric.data(), size),
              "LLE's embedding");
  Eigenpairs pairs = TopEigenpairs(size, count, [&](const double* in, double* out) {
    std::copy_n(in, size, out);
    for (const CBLAS_TRANSPOSE side : {CblasNoTrans, CblasTrans}) {
      cblas_dtrsv(CblasColMajor, CblasLower, side, CblasNonUnit, size, symmetric.data(), size, out,
                  1);
    }
  });
  pairs.values = pairs.values.array().inverse() - static_cast<float>(shift);
  return pairs;
}

Matrix SolveRidge(Matrix symmetric, float ridge, Matrix rows) {
  const int size = Narrow(symmetric.rows());
  FactorCholesky(symmetric, ridge);
  CheckLapack(LAPACKE_spotrs(LAPACK_COL_MAJOR, 'U', size, Narrow(rows.rows()), symmetric.data(),
                             size, rows.data(), size),
              "ridge regression");
  return rows;
}

SampleSpan::SampleSpan(const Matrix& x) : coordinates_(RowProducts(x)) {
  FactorCholesky(coordinates_, 1e-5F * coordinates_.diagonal().mean());
  coordinates_.triangularView<Eigen::StrictlyUpper>().setZero();
}

Matrix SampleSpan::ToFeatures(Matrix weights, const Matrix& x) const {
  // z = x q for the orthonormal q = x' z^-T, so w q' = w z^-1 x.
  const int size = Narrow(coordinates_.rows());
  cblas_strsm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit,
              Narrow(weights.rows()), size, 1, coordinates_.data(), size, weights.data(), size);
  return weights * x;
}

void NormalEquations::Add(Matrix x, const Matrix& y, int threads) {
  if (x.rows() == 0) return;
  if (count_ == 0) {
    origin_ = CentreRows(x);
    xx_.setZero(x.cols(), x.cols());
    yx_.setZero(y.cols(), x.cols());
    x_sum_.setZero(x.cols());
    y_sum_.setZero(y.cols());
  } else {
    x.rowwise() -= origin_;
  }
  AddColumnProducts(x, xx_, threads);
  yx_.noalias() += y.transpose() * x;
  x_sum_.noalias() += RowVector::Ones(x.rows()) * x;
  y_sum_ += y.colwise().sum();
  count_ += static_cast<float>(x.rows());
}

LinearMap NormalEquations::Solve(float penalty) const {
  if (count_ == 0) throw Error("there are no samples to learn from");
  const RowVector x_mean = x_sum_ / count_;
  LinearMap map{.weights = SolveRidge(xx_ - x_sum_.transpose() * x_mean, penalty * count_,
                                      yx_ - y_sum_.transpose() * x_mean)};
  map.offset = y_sum_ / count_ - (x_mean + origin_) * map.weights.transpose();
  return map;
}

}  // namespace mien

#include "trainer/reduce/pca.h"

#include <algorithm>

#include "core/base/error.h"
#include "trainer/reduce/solvers.h"

namespace mien {
namespace {

LinearMap AboutMean(Matrix directions, const RowVector& mean) {
  if (directions.rows() == 0) throw Error("every sample has the same features");
  RowVector offset = -mean * directions.transpose();
  return {std::move(directions), std::move(offset)};
}

// The orthonormal basis of the rows' span that diagonalises their products.
Eigenpairs Orthonormalise(const Matrix& rows, Index count, double energy) {
  Eigenpairs pairs = TopEigenpairs(RowProducts(rows), count, energy);
  pairs.vectors = pairs.vectors * rows;
  pairs.vectors.rowwise().normalize();
  return pairs;
}

// With B orthonormal, the paper's A = D'B (B'B)^-1 is D'B, and its B = DA (A'A)^-1 needs only the
// sums DA and A'A, so one pass over the blocks does both steps.
LinearMap Alternate(const SampleBlocks& samples, const PcaOptions& options) {
  const Index dims = options.max_dims > 0 ? options.max_dims : kAlternatingDims;
  const Index subset = std::min(samples.rows, std::max<Index>(4 * dims, 1000));
  Matrix start = samples.read(0, subset, samples.rows / subset);
  RowVector mean = CentreRows(start);
  Matrix basis = FitPca(std::move(start), {.energy = 1, .max_dims = dims + dims / 8 + 8}).weights;

  for (int pass = 0;; ++pass) {
    const bool last = pass == options.alternations;
    Matrix aa = Matrix::Zero(basis.rows(), basis.rows());
    Matrix ad = Matrix::Zero(basis.rows(), basis.cols());
    RowVector drift = RowVector::Zero(basis.cols());
    double total_variance = 0;
    samples.ForEach([&](Index /*first*/, Matrix block) {
      block.rowwise() -= mean;
      const Matrix a = block * basis.transpose();
      AddColumnProducts(a, aa);
      if (!last) ad.noalias() += a.transpose() * block;
      drift.noalias() += RowVector::Ones(block.rows()) * block / samples.rows;
      total_variance += block.rowwise().squaredNorm().cast<double>().sum();
    });
    // The first pass is centred on the subset's mean, and finds the true one.
    mean += drift;
    if (last) {
      const double kept = aa.diagonal().cast<double>().sum();
      const double energy = options.energy < 1 ? options.energy * total_variance / kept : 1;
      return AboutMean(TopEigenpairs(aa, dims, energy).vectors * basis, mean);
    }
    basis = Orthonormalise(SolveRidge(aa, 0, ad.transpose()).transpose(), basis.rows(), 1).vectors;
  }
}

}  // namespace

void SampleBlocks::ForEach(const std::function<void(Index, Matrix)>& use) const {
  const Index block_rows = std::max<Index>(1, 16'000'000 / columns);
  for (Index first = 0; first < rows; first += block_rows) {
    use(first, read(first, std::min(block_rows, rows - first), 1));
  }
}

LinearMap FitPca(Matrix samples, const PcaOptions& options) {
  const RowVector mean = CentreRows(samples);
  const Index dims = options.max_dims > 0 ? options.max_dims : samples.cols();
  // The smaller of the two Gram matrices has the same eigenvalues.
  return AboutMean(samples.rows() < samples.cols()
                       ? Orthonormalise(samples, dims, options.energy).vectors
                       : TopEigenpairs(ColumnProducts(samples), dims, options.energy).vectors,
                   mean);
}

bool NeedsAlternating(const SampleBlocks& samples, const PcaOptions& options) {
  // The eigenproblem holds three more matrices, and takes the cube of their side.
  const Index side = std::min(samples.rows, samples.columns);
  return std::max(samples.rows * samples.columns, 3 * side * side) > options.max_held_values;
}

LinearMap FitPca(const SampleBlocks& samples, const PcaOptions& options) {
  return NeedsAlternating(samples, options) ? Alternate(samples, options)
                                            : FitPca(samples.read(0, samples.rows, 1), options);
}

}  // namespace mien

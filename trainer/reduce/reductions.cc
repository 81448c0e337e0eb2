#include "trainer/reduce/reductions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "trainer/reduce/graph.h"
#include "trainer/reduce/pca.h"
#include "trainer/reduce/solvers.h"

namespace mien {
namespace {

// Each of these takes centred samples, and returns one direction a row.

// Sb is H'H with one row of H a class, so the solutions of Sb b = value (St + ridge) b are
// combinations of the rows of H (St + ridge)^-1: a ridge regression, then a tiny eigenproblem.
Matrix LdaDirections(const Matrix& x, std::span<const int> classes,
                     const ReductionOptions& options) {
  Matrix indicators = Matrix::Zero(std::ranges::max(classes) + 1, x.rows());
  for (Index i = 0; i < x.rows(); ++i) indicators(classes[i], i) = 1;
  for (auto row : indicators.rowwise()) row.normalize();
  const Matrix h = indicators * x;
  const auto ridge = static_cast<float>(options.shrinkage * x.rowwise().squaredNorm().sum() /
                                        static_cast<double>(x.cols()));
  Matrix regression;
  if (x.rows() <= x.cols()) {
    // The constant vector is in the Gram matrix's null space; keep rounding error out of it.
    indicators.colwise() -= indicators.rowwise().mean();
    regression = SolveRidge(RowProducts(x), ridge, indicators) * x;
  } else {
    regression = SolveRidge(ColumnProducts(x), ridge, h);
  }
  const Eigenpairs pairs =
      TopEigenpairs(regression * h.transpose(), std::min<Index>(options.dims, h.rows() - 1));
  if (pairs.values.size() == 0) throw Error("the classes have the same mean");
  const Eigen::VectorXf scales = (static_cast<float>(x.rows()) / pairs.values.array()).sqrt();
  return scales.asDiagonal() * (pairs.vectors * regression);
}

int NeighbourCount(const Matrix& x, const ReductionOptions& options) {
  return std::min(options.neighbours, static_cast<int>(x.rows()) - 1);
}

Matrix LppDirections(const Matrix& x, const Neighbourhoods& neighbours, Index dims) {
  const Graph graph(neighbours, [](int, int) { return true; });
  return TopGeneralizedEigenpairs(graph.AffinityScatter(x), graph.DegreeScatter(x), dims).vectors;
}

Matrix LsdaDirections(const Matrix& x, const Neighbourhoods& neighbours,
                      std::span<const int> classes, const ReductionOptions& options) {
  const Graph within(neighbours, [&](int i, int j) { return classes[i] == classes[j]; });
  const Graph between(neighbours, [&](int i, int j) { return classes[i] != classes[j]; });
  const auto alpha = static_cast<float>(options.alpha);
  const Matrix h = alpha * (between.DegreeScatter(x) - between.AffinityScatter(x)) +
                   (1 - alpha) * within.AffinityScatter(x);
  const Matrix spread = within.DegreeScatter(x);
  if (spread.trace() <= 0) throw Error("no sample has a neighbour of its own class");
  return TopGeneralizedEigenpairs(h, spread, options.dims).vectors;
}

// With more features than samples the graphs' scatter matrices are singular, so solve in the
// samples' own span.
Matrix GraphDirections(const Matrix& x, std::span<const int> classes,
                       const ReductionOptions& options) {
  const Neighbourhoods neighbours =
      FindNeighbours(PairwiseDistances(x), NeighbourCount(x, options));
  const Matrix span = FitPca(x, {.energy = 1}).weights;
  const Matrix y = x * span.transpose();
  return (options.method == Reduction::kLpp ? LppDirections(y, neighbours, options.dims)
                                            : LsdaDirections(y, neighbours, classes, options)) *
         span;
}

NeighbourMap FitLle(const Matrix& x, References references, const ReductionOptions& options) {
  const Index size = x.rows();
  const Matrix distances = PairwiseDistances(x);
  const int count = NeighbourCount(x, options);
  const Neighbourhoods neighbourhoods = FindNeighbours(distances, count);
  Eigen::MatrixXd cost = Eigen::MatrixXd::Zero(size, size);  // (I - W)'(I - W)
  for (int i = 0; i < size; ++i) {
    std::vector<int> members = neighbourhoods[i];
    // By the law of cosines the local Gram matrix follows from the distances.
    const Eigen::VectorXd to_sample = distances(members, i).cast<double>();
    const Eigen::MatrixXd gram =
        (to_sample.replicate(1, count) + to_sample.transpose().replicate(count, 1) -
         distances(members, members).cast<double>()) /
        2;
    const Eigen::VectorXd weights = RebuildingWeights(gram).cast<double>();
    Eigen::VectorXd row(count + 1);
    row << -weights, weights.sum();
    members.push_back(i);
    cost(members, members) += row * row.transpose();
  }
  const Matrix vectors = BottomEigenpairs(std::move(cost), options.dims).vectors;
  return {std::move(references), vectors.transpose() * std::sqrt(static_cast<float>(size)), count};
}

Projection::Pointer FitKernel(Projection::Pointer input, const Matrix& x, References references,
                              std::span<const int> classes, const ReductionOptions& options) {
  Matrix kernel = PairwiseDistances(x);
  const auto gamma = static_cast<float>(options.kernel_scale / kernel.rowwise().mean().mean());
  kernel = GaussianKernel(std::move(kernel), gamma);
  const RowVector kernel_mean = CentreRows(kernel);
  kernel.colwise() -= kernel.rowwise().mean().eval();

  Matrix coefficients;
  if (options.method == Reduction::kKda) {
    coefficients = LdaDirections(kernel, classes, options);
  } else {
    const Eigenpairs pairs = TopEigenpairs(std::move(kernel), options.dims);
    coefficients = pairs.values.array().rsqrt().matrix().asDiagonal() * pairs.vectors;
  }
  // With rows that sum to 0, centring a new sample's kernel values is just an offset.
  coefficients.colwise() -= coefficients.rowwise().mean().eval();
  RowVector offset = -kernel_mean * coefficients.transpose();
  return Projection::Chain(
      Projection::Chain(std::move(input), KernelMap{std::move(references), gamma}),
      LinearMap{std::move(coefficients), std::move(offset)});
}

}  // namespace

std::string_view Name(Reduction reduction) {
  return kReductionNames[static_cast<int>(reduction) - 1];
}

Reduction ParseReduction(std::string_view name) {
  const auto* known = std::ranges::find_if(kReductionNames, [&](std::string_view lower) {
    return std::ranges::equal(name, lower, {},
                              [](unsigned char letter) { return std::tolower(letter); });
  });
  if (known == kReductionNames.end()) {
    throw UsageError("\"{}\" is not one of the reductions: {}", name,
                     fmt::join(kReductionNames, ", "));
  }
  return static_cast<Reduction>(known - kReductionNames.begin() + 1);
}

bool IsSupervised(Reduction reduction) { return reduction >= Reduction::kLda; }

bool IsPairwise(Reduction reduction) {
  return reduction > Reduction::kPca && reduction != Reduction::kLda;
}

bool Folds(Reduction reduction) {
  return reduction != Reduction::kKpca && reduction != Reduction::kLle &&
         reduction != Reduction::kKda;
}

Projection::Pointer FitReduction(Projection::Pointer input, Matrix samples,
                                 std::span<const int> classes, const ReductionOptions& options) {
  if (options.method == Reduction::kNone) return input;
  if (samples.rows() < 3)
    throw Error("a reduction needs 3 samples, and there are {}", samples.rows());
  if (IsSupervised(options.method) && std::set(classes.begin(), classes.end()).size() < 2) {
    throw Error("{} needs samples of two classes", Name(options.method));
  }
  if (options.method == Reduction::kPca) {
    return Projection::Chain(std::move(input),
                             FitPca(std::move(samples), {.energy = 1, .max_dims = options.dims}));
  }
  // Bit for bit as they came, so that the server finds those that AUs share.
  References references = Folds(options.method) ? References() : References(samples);
  const RowVector mean = CentreRows(samples);
  if (samples.isZero(0)) throw Error("every sample has the same features");
  if (options.method == Reduction::kLle) {
    return Projection::Chain(std::move(input), FitLle(samples, std::move(references), options));
  }
  if (!Folds(options.method))
    return FitKernel(std::move(input), samples, std::move(references), classes, options);
  Matrix directions = options.method == Reduction::kLda
                          ? LdaDirections(samples, classes, options)
                          : GraphDirections(samples, classes, options);
  RowVector offset = -mean * directions.transpose();
  return Projection::Chain(std::move(input), LinearMap{std::move(directions), std::move(offset)});
}

}  // namespace mien

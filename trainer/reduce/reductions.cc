#include "trainer/reduce/reductions.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "mien/v1/recipe.pb.h"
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

Matrix LppDirections(const Matrix& x, const Neighbourhoods& neighbours,
                     std::span<const int> /*classes*/, const ReductionOptions& options) {
  const Graph graph(neighbours, [](int, int) { return true; });
  return TopGeneralizedEigenpairs(graph.AffinityScatter(x), graph.DegreeScatter(x), options.dims)
      .vectors;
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
template <auto kDirections>
Matrix GraphDirections(const Matrix& x, std::span<const int> classes,
                       const ReductionOptions& options) {
  const Neighbourhoods neighbours =
      FindNeighbours(PairwiseDistances(x), NeighbourCount(x, options));
  const Matrix span = FitPca(x, {.energy = 1}).weights;
  const Matrix y = x * span.transpose();
  return kDirections(y, neighbours, classes, options) * span;
}

// Takes the centred kernel matrix, and returns one direction a row.
Matrix KpcaDirections(Matrix kernel, std::span<const int> /*classes*/,
                      const ReductionOptions& options) {
  const Eigenpairs pairs = TopEigenpairs(std::move(kernel), options.dims);
  return pairs.values.array().rsqrt().matrix().asDiagonal() * pairs.vectors;
}

// What a reduction is fitted to. Each Fit function returns its map chained to `input`.
struct Fitting {
  // Returns the mean that it took away.
  RowVector Centre() {
    RowVector mean = CentreRows(samples);
    if (samples.isZero(0)) throw Error("every sample has the same features");
    return mean;
  }

  Projection::Pointer input;
  Matrix samples;
  std::span<const int> classes;
  ReductionOptions options;
};

Projection::Pointer FitNothing(Fitting& fitting) { return fitting.input; }

Projection::Pointer FitPlainPca(Fitting& fitting) {
  return Projection::Chain(fitting.input, FitPca(std::move(fitting.samples),
                                                 {.energy = 1, .max_dims = fitting.options.dims}));
}

template <auto kDirections>
Projection::Pointer FitLinear(Fitting& fitting) {
  const RowVector mean = fitting.Centre();
  Matrix directions = kDirections(fitting.samples, fitting.classes, fitting.options);
  RowVector offset = -mean * directions.transpose();
  return Projection::Chain(fitting.input, LinearMap{std::move(directions), std::move(offset)});
}

Projection::Pointer FitLle(Fitting& fitting) {
  // Bit for bit as they came, so that the server finds those that AUs share.
  References references(fitting.samples);
  fitting.Centre();
  const Matrix& x = fitting.samples;
  const ReductionOptions& options = fitting.options;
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
  Matrix embedding = vectors.transpose() * std::sqrt(static_cast<float>(size));
  return Projection::Chain(fitting.input,
                           NeighbourMap{std::move(references), std::move(embedding), count});
}

template <auto kDirections>
Projection::Pointer FitKernel(Fitting& fitting) {
  References references(fitting.samples);
  fitting.Centre();
  const ReductionOptions& options = fitting.options;
  Matrix kernel = PairwiseDistances(fitting.samples);
  const auto gamma = static_cast<float>(options.kernel_scale / kernel.rowwise().mean().mean());
  kernel = GaussianKernel(std::move(kernel), gamma);
  const RowVector kernel_mean = CentreRows(kernel);
  kernel.colwise() -= kernel.rowwise().mean().eval();

  Matrix coefficients = kDirections(std::move(kernel), fitting.classes, options);
  // With rows that sum to 0, centring a new sample's kernel values is just an offset.
  coefficients.colwise() -= coefficients.rowwise().mean().eval();
  RowVector offset = -kernel_mean * coefficients.transpose();
  return Projection::Chain(
      Projection::Chain(fitting.input, KernelMap{std::move(references), gamma}),
      LinearMap{std::move(coefficients), std::move(offset)});
}

enum Trait : uint8_t { kSupervised = 1, kPairwise = 2, kFolds = 4 };

struct ReductionRow {
  v1::recipe::Reduction number;
  std::string_view name;
  int traits;
  Projection::Pointer (*fit)(Fitting&);
  MainSetting setting;
};

// To add a reduction, give it a number in recipe.proto and a row here.
const std::vector<ReductionRow>& ReductionTable() {
  namespace recipe = v1::recipe;
  static_assert(static_cast<Reduction>(recipe::NONE) == Reduction::kNone &&
                static_cast<Reduction>(recipe::PCA) == Reduction::kPca);
  // clang-format off
  static const std::vector<ReductionRow> kRows = {
      {recipe::NONE, "none", kFolds,                           FitNothing},
      {recipe::PCA,  "pca",  kFolds,                           FitPlainPca},
      {recipe::KPCA, "kpca", kPairwise,                        FitKernel<KpcaDirections>,                  {"dims", {100, 400}}},
      {recipe::LLE,  "lle",  kPairwise,                        FitLle,                                     {"neighbours", {12, 48}}},
      {recipe::LPP,  "lpp",  kPairwise | kFolds,               FitLinear<GraphDirections<LppDirections>>,  {"dims", {30, 100}}},
      {recipe::LDA,  "lda",  kSupervised | kFolds,             FitLinear<LdaDirections>,                   {"shrinkage", {0.3, 3, 30}}},
      {recipe::KDA,  "kda",  kSupervised | kPairwise,          FitKernel<LdaDirections>,                   {"shrinkage", {0.1, 3}}},
      {recipe::LSDA, "lsda", kSupervised | kPairwise | kFolds, FitLinear<GraphDirections<LsdaDirections>>, {"dims", {30, 100}}},
  };
  // clang-format on
  return kRows;
}

const ReductionRow& RowOf(Reduction reduction) {
  for (const ReductionRow& row : ReductionTable()) {
    if (static_cast<Reduction>(row.number) == reduction) return row;
  }
  throw Error("reduction {} has no row in the table of reductions", static_cast<int>(reduction));
}

}  // namespace

std::vector<Reduction> AllReductions() {
  std::vector<Reduction> all;
  for (const ReductionRow& row : ReductionTable())
    all.push_back(static_cast<Reduction>(row.number));
  return all;
}

std::string ReductionNames() {
  std::vector<std::string_view> names;
  for (const ReductionRow& row : ReductionTable()) names.push_back(row.name);
  return fmt::to_string(fmt::join(names, ", "));
}

std::string_view Name(Reduction reduction) { return RowOf(reduction).name; }

Reduction ParseReduction(std::string_view name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const ReductionRow& row : ReductionTable()) {
    if (std::ranges::equal(name, row.name, {}, lower)) return static_cast<Reduction>(row.number);
  }
  throw UsageError("\"{}\" is not one of the reductions: {}", name, ReductionNames());
}

bool IsSupervised(Reduction reduction) { return (RowOf(reduction).traits & kSupervised) != 0; }
bool IsPairwise(Reduction reduction) { return (RowOf(reduction).traits & kPairwise) != 0; }
bool Folds(Reduction reduction) { return (RowOf(reduction).traits & kFolds) != 0; }
const MainSetting& MainSettingOf(Reduction reduction) { return RowOf(reduction).setting; }

Projection::Pointer FitReduction(Projection::Pointer input, Matrix samples,
                                 std::span<const int> classes, const ReductionOptions& options) {
  if (options.method != Reduction::kNone && samples.rows() < 3)
    throw Error("a reduction needs 3 samples, and there are {}", samples.rows());
  if (IsSupervised(options.method) && std::set(classes.begin(), classes.end()).size() < 2) {
    throw Error("{} needs samples of two classes", Name(options.method));
  }
  Fitting fitting{std::move(input), std::move(samples), classes, options};
  return RowOf(options.method).fit(fitting);
}

}  // namespace mien

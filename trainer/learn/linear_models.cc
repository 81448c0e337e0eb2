#include "trainer/learn/linear_models.h"

#include <linear.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <mutex>
#include <optional>

#include "core/base/error.h"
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

LinearMap TrainLiblinear(const Matrix& x, std::span<const int> classes,
                         std::span<const double> cs) {
  static std::once_flag quiet;
  std::call_once(quiet, set_print_string_function, [](const char* /*text*/) {});
  const auto size = static_cast<int>(x.cols());
  const auto count = static_cast<int>(x.rows());
  std::vector<feature_node> nodes;
  nodes.reserve((x.array() != 0).count() + 2 * x.rows());
  std::vector<feature_node*> rows;
  std::vector<double> labels;
  for (int i = 0; i < count; ++i) {
    rows.push_back(nodes.data() + nodes.size());
    for (int j = 0; j < size; ++j) {
      if (x(i, j) != 0) nodes.push_back({j + 1, x(i, j)});
    }
    nodes.push_back({size + 1, 1});
    nodes.push_back({-1, 0});
    labels.push_back(classes[i] == 1 ? 1 : -1);
  }
  const auto positives = static_cast<double>(std::ranges::count(classes, 1));
  if (positives == 0 || positives == count) throw Error("an SVM needs samples of both classes");
  const problem data{.l = count, .n = size + 1, .y = labels.data(), .x = rows.data(), .bias = 1};
  std::array<int, 2> weighted = {1, -1};
  std::array<double, 2> weights = {0.25 / positives, 0.25 / (count - positives)};

  LinearMap map{Matrix(cs.size(), size), RowVector(cs.size())};
  std::vector<double> solution(size + 1);
  for (Index i = 0; i < std::ssize(cs); ++i) {
    // LIBLINEAR scales its tolerance by the rarer class's share, which the weights already undo.
    const parameter settings{.solver_type = L2R_L2LOSS_SVC,
                             .eps = 1e-3 * count / std::min(positives, count - positives),
                             .C = cs[i],
                             .nr_weight = 2,
                             .weight_label = weighted.data(),
                             .weight = weights.data(),
                             .init_sol = solution.data()};
    if (const char* fault = check_parameter(&data, &settings)) throw Error("LIBLINEAR: {}", fault);
    const auto destroy = [](model* trained) { free_and_destroy_model(&trained); };
    const std::unique_ptr<model, decltype(destroy)> trained(train(&data, &settings), destroy);
    std::copy_n(trained->w, solution.size(), solution.begin());
    const double sign = trained->label[0];
    map.weights.row(i) = (sign * Eigen::Map<Eigen::RowVectorXd>(trained->w, size)).cast<float>();
    map.offset[i] = static_cast<float>(sign * trained->w[size]);
  }
  return map;
}

}  // namespace

LinearMap FitSvms(Matrix x, std::span<const int> classes, std::span<const double> cs) {
  return FitStandardised(std::move(x),
                         [&](const Matrix& z) { return TrainLiblinear(z, classes, cs); });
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

#include "trainer/learn/svm.h"

#include <gtest/gtest.h>
#include <linear.h>

#include <algorithm>
#include <array>

namespace mien {
namespace {

// The weights and then the bias, solved far more closely than Mien does. The first row is class 1.
RowVector SolveByLiblinear(const Matrix& x, const std::vector<int>& classes, double c) {
  const auto size = static_cast<int>(x.cols());
  const auto count = static_cast<int>(x.rows());
  std::vector<std::vector<feature_node>> nodes(count);
  std::vector<feature_node*> rows;
  std::vector<double> labels;
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j <= size; ++j) nodes[i].push_back({j + 1, j < size ? x(i, j) : 1});
    nodes[i].push_back({-1, 0});
    rows.push_back(nodes[i].data());
    labels.push_back(2 * classes[i] - 1);
  }
  const auto positives = static_cast<double>(std::ranges::count(classes, 1));
  std::array<int, 2> weighted = {1, -1};
  std::array<double, 2> weights = {0.25 / positives, 0.25 / (count - positives)};
  const problem data{.l = count, .n = size + 1, .y = labels.data(), .x = rows.data(), .bias = 1};
  const parameter settings{.solver_type = L2R_L2LOSS_SVC,
                           .eps = 1e-8,
                           .C = c,
                           .nr_weight = 2,
                           .weight_label = weighted.data(),
                           .weight = weights.data()};
  set_print_string_function([](const char* /*text*/) {});
  model* trained = train(&data, &settings);
  RowVector solution = Eigen::Map<Eigen::RowVectorXd>(trained->w, size + 1).cast<float>();
  free_and_destroy_model(&trained);
  return solution;
}

TEST(Svm, FindsLiblinearsSolution) {
  const std::array cs = {3.0, 300.0, 30.0};
  for (const auto& [rows, columns, one_in] : {std::array{400, 3, 2}, {900, 60, 30}, {50, 50, 3}}) {
    Matrix x =
        Matrix::Random(rows, columns) * RowVector::LinSpaced(columns, 0.4F, 0.02F).asDiagonal();
    std::vector<int> classes(rows);
    for (int i = 0; i < rows; i += one_in) {
      classes[i] = 1;
      x.row(i).array() += 0.04F;
    }
    const LinearMap ours = SolveSvms(x, classes, cs);
    for (Index i = 0; i < std::ssize(cs); ++i) {
      RowVector found(columns + 1);
      found << ours.weights.row(i), ours.offset[i];
      EXPECT_TRUE(found.isApprox(SolveByLiblinear(x, classes, cs[i]), 0.02F))
          << rows << ", C " << cs[i];
    }
  }
}

TEST(Svm, EndsWithFiniteWeightsAtTheLimitsOfC) {
  Matrix x = Matrix::Random(60, 5);
  std::vector<int> classes(60);
  for (int i = 0; i < 60; ++i) classes[i] = x(i, 0) > 0 ? 1 : 0;
  const LinearMap map = SolveSvms(x, classes, std::array{1e-6, 1e9});
  EXPECT_TRUE(map.weights.allFinite() && map.weights.col(0).minCoeff() > 0);
}

}  // namespace
}  // namespace mien

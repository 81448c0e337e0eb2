#include "trainer/learn/svm.h"

#include <algorithm>

#include "core/base/error.h"

namespace mien {
namespace {

// A vector of unknowns is the weights and then the bias.
class SvmProblem {
 public:
  SvmProblem(const Matrix& x, std::span<const int> classes)
      : x_(x), signs_(x.rows()), shares_(x.rows()) {
    const auto positives = std::ranges::count(classes, 1);
    if (positives == 0 || positives == x.rows())
      throw Error("an SVM needs samples of both classes");
    for (Index i = 0; i < x.rows(); ++i) {
      signs_[i] = classes[i] == 1 ? 1 : -1;
      shares_[i] = 0.5 / static_cast<double>(classes[i] == 1 ? positives : x.rows() - positives);
    }
    first_pull_ = SumRows(shares_ * signs_).norm();
  }

  void Solve(double c, RowVector& unknowns) const {
    constexpr double kTolerance = 1e-3;
    constexpr int kMostSteps = 100;
    const Eigen::ArrayXd costs = c * shares_;
    Eigen::ArrayXd shortfalls = 1 - signs_ * Scores(unknowns);
    for (int step = 0; step < kMostSteps; ++step) {
      const Eigen::ArrayXd active_costs = (shortfalls > 0).select(costs, 0);
      const RowVector descent = SumRows(active_costs * signs_ * shortfalls) - unknowns;
      if (descent.norm() <= kTolerance * c * first_pull_) return;

      const RowVector direction = NewtonDirection(active_costs, descent);
      const Eigen::ArrayXd gains = signs_ * Scores(direction);
      const auto objective = [&](float length) {
        return (unknowns + length * direction).cast<double>().squaredNorm() +
               (costs * (shortfalls - length * gains).max(0).square()).sum();
      };
      float length = 1;
      while (objective(length) > objective(0) - 0.02 * length * descent.dot(direction)) {
        // Rounding error has the last word.
        if (length < 1e-6F) return;
        length /= 2;
      }
      unknowns += length * direction;
      shortfalls -= length * gains;
    }
  }

 private:
  float Score(Index row, const RowVector& unknowns) const {
    return x_.row(row).dot(unknowns.head(x_.cols())) + unknowns[x_.cols()];
  }

  void AddRow(Index row, double amount, RowVector& sum) const {
    sum.head(x_.cols()) += static_cast<float>(amount) * x_.row(row);
    sum[x_.cols()] += static_cast<float>(amount);
  }

  Eigen::ArrayXd Scores(const RowVector& unknowns) const {
    Eigen::ArrayXd scores(x_.rows());
    for (Index i = 0; i < x_.rows(); ++i) scores[i] = Score(i, unknowns);
    return scores;
  }

  RowVector SumRows(const Eigen::ArrayXd& amounts) const {
    RowVector sum = RowVector::Zero(x_.cols() + 1);
    for (Index i = 0; i < x_.rows(); ++i) {
      if (amounts[i] != 0) AddRow(i, amounts[i], sum);
    }
    return sum;
  }

  // Roughly solves (I + x' diag(costs) x) direction = descent, by conjugate gradients.
  RowVector NewtonDirection(const Eigen::ArrayXd& costs, RowVector residual) const {
    const float enough = 0.01F * residual.squaredNorm();
    RowVector direction = RowVector::Zero(residual.size());
    RowVector search = residual;
    for (Index step = 0; step < residual.size() && residual.squaredNorm() > enough; ++step) {
      // Both products while a row is in the cache.
      RowVector curved = search;
      for (Index i = 0; i < x_.rows(); ++i) {
        if (costs[i] != 0) AddRow(i, costs[i] * Score(i, search), curved);
      }
      const float before = residual.squaredNorm();
      const float length = before / search.dot(curved);
      direction += length * search;
      residual -= length * curved;
      search = residual + residual.squaredNorm() / before * search;
    }
    return direction;
  }

  const Matrix& x_;
  Eigen::ArrayXd signs_;
  Eigen::ArrayXd shares_;
  // The size of the gradient at zero, for a C of 1.
  double first_pull_ = 0;
};

}  // namespace

LinearMap SolveSvms(const Matrix& x, std::span<const int> classes, std::span<const double> cs) {
  const SvmProblem problem(x, classes);
  LinearMap map{Matrix(cs.size(), x.cols()), RowVector(cs.size())};
  RowVector unknowns = RowVector::Zero(x.cols() + 1);
  for (Index i = 0; i < std::ssize(cs); ++i) {
    problem.Solve(cs[i], unknowns);
    map.weights.row(i) = unknowns.head(x.cols());
    map.offset[i] = unknowns[x.cols()];
  }
  return map;
}

}  // namespace mien

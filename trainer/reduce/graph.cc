#include "trainer/reduce/graph.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "trainer/reduce/solvers.h"

namespace mien {

Matrix PairwiseDistances(const Matrix& samples) {
  Matrix distances = RowProducts(samples);
  const RowVector norms = distances.diagonal();
  for (Index i = 0; i < distances.rows(); ++i) {
    distances.row(i) = ((norms.array() + norms[i]) - 2 * distances.row(i).array()).max(0);
  }
  return distances;
}

Neighbourhoods FindNeighbours(const Matrix& distances, int count) {
  Neighbourhoods neighbourhoods;
  for (Index i = 0; i < distances.rows(); ++i) {
    RowVector row = distances.row(i);
    row[i] = std::numeric_limits<float>::infinity();
    neighbourhoods.push_back(Nearest({row.data(), static_cast<size_t>(row.size())}, count));
  }
  return neighbourhoods;
}

Graph::Graph(const Neighbourhoods& neighbourhoods, const std::function<bool(int, int)>& joins)
    : edges_(neighbourhoods.size()) {
  for (int i = 0; i < std::ssize(neighbourhoods); ++i) {
    for (const int j : neighbourhoods[i]) {
      if (!joins(i, j) || std::ranges::count(edges_[i], j) > 0) continue;
      edges_[i].push_back(j);
      edges_[j].push_back(i);
    }
  }
}

Matrix Graph::AffinityScatter(const Matrix& x) const {
  Matrix sums = Matrix::Zero(x.rows(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    for (const int j : edges_[i]) sums.row(i) += x.row(j);
  }
  return x.transpose() * sums;
}

Matrix Graph::DegreeScatter(const Matrix& x) const {
  Matrix weighted = x;
  for (Index i = 0; i < x.rows(); ++i)
    weighted.row(i) *= std::sqrt(static_cast<float>(edges_[i].size()));
  return ColumnProducts(weighted);
}

}  // namespace mien

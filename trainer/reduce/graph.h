#pragma once

#include <functional>
#include <vector>

#include "core/model/matrix.h"

namespace mien {

// The squared distances between all rows.
Matrix PairwiseDistances(const Matrix& samples);

// Each sample's `count` nearest others, from PairwiseDistances.
using Neighbourhoods = std::vector<std::vector<int>>;
Neighbourhoods FindNeighbours(const Matrix& distances, int count);

// A symmetric affinity W: 1 where either of two samples is among the other's neighbours.
class Graph {
 public:
  // Keeps the edges that `joins` accepts.
  Graph(const Neighbourhoods& neighbourhoods, const std::function<bool(int, int)>& joins);

  // x' W x
  Matrix AffinityScatter(const Matrix& x) const;
  // x' diag(W 1) x
  Matrix DegreeScatter(const Matrix& x) const;

 private:
  Neighbourhoods edges_;
};

}  // namespace mien

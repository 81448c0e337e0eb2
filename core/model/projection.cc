#include "core/model/projection.h"

#include <Eigen/Cholesky>

#include <algorithm>
#include <numeric>

#include "core/base/error.h"

namespace mien {
namespace {

Matrix Apply(const Selection& selection, const Matrix& rows) {
  Matrix selected(rows.rows(), selection.size());
  for (Index i = 0; i < rows.rows(); ++i)
    selection.Copy(rows.row(i).data(), selected.row(i).data());
  return selected;
}

Matrix Apply(const LinearMap& map, const Matrix& rows) {
  Matrix mapped = rows * map.weights.transpose();
  mapped.rowwise() += map.offset;
  return mapped;
}

Matrix Apply(const KernelMap& map, const Matrix& rows) {
  return GaussianKernel(map.references.SquaredDistances(rows), map.gamma);
}

Matrix Apply(const NeighbourMap& map, const Matrix& rows) {
  const Matrix distances = map.references.SquaredDistances(rows);
  Matrix embedded(rows.rows(), map.embeddings.cols());
  for (Index i = 0; i < rows.rows(); ++i) {
    const std::vector<int> neighbours =
        Nearest({distances.row(i).data(), static_cast<size_t>(distances.cols())}, map.count);
    const Matrix offsets = map.references.rows()(neighbours, Eigen::all).rowwise() - rows.row(i);
    const Matrix local_gram = offsets * offsets.transpose();
    const Matrix known = map.embeddings(neighbours, Eigen::all);
    embedded.row(i) = RebuildingWeights(local_gram.cast<double>()) * known;
  }
  return embedded;
}

// 0 if the step does not fit.
Index Outputs(const Selection& selection, Index inputs) {
  int end = 0;
  for (const Selection::Range& range : selection.ranges) {
    if (range.begin < end || range.end <= range.begin || range.end > inputs) return 0;
    end = range.end;
  }
  return selection.size();
}

Index Outputs(const LinearMap& map, Index inputs) {
  return map.weights.cols() == inputs && map.weights.rows() == map.offset.size() ? map.offset.size()
                                                                                 : 0;
}

Index Outputs(const KernelMap& map, Index inputs) {
  return map.references.rows().cols() == inputs && map.gamma > 0 ? map.references.rows().rows() : 0;
}

Index Outputs(const NeighbourMap& map, Index inputs) {
  const Index references = map.references.rows().rows();
  return map.references.rows().cols() == inputs && map.embeddings.rows() == references &&
                 map.count > 0 && map.count <= references
             ? map.embeddings.cols()
             : 0;
}

Index Stored(const Selection& /*selection*/) { return 0; }
Index Stored(const LinearMap& map) { return map.weights.size(); }
Index Stored(const KernelMap& map) { return map.references.rows().size(); }
Index Stored(const NeighbourMap& map) {
  return map.references.rows().size() + map.embeddings.size();
}

}  // namespace

Index Selection::size() const {
  Index size = 0;
  for (const Range& range : ranges) size += range.end - range.begin;
  return size;
}

void Selection::Copy(const float* from, float* to) const {
  for (const Range& range : ranges) to = std::copy(from + range.begin, from + range.end, to);
}

Projection::Pointer Projection::Chain(Pointer input, Step step) {
  return std::make_shared<const Projection>(Projection{std::move(input), std::move(step)});
}

Matrix Projection::ApplyStep(const Matrix& rows) const {
  return std::visit([&](const auto& map) { return Apply(map, rows); }, step);
}

Index Projection::OutputsFor(Index inputs) const {
  const Index outputs = std::visit([&](const auto& map) { return Outputs(map, inputs); }, step);
  if (outputs == 0) throw Error("a projection does not fit its {} inputs", inputs);
  return outputs;
}

Index Projection::Parameters() const {
  return std::visit([](const auto& map) { return Stored(map); }, step);
}

Matrix Project(const Projection::Pointer& projection, Matrix rows) {
  if (!projection) return rows;
  return projection->ApplyStep(Project(projection->input, std::move(rows)));
}

Matrix GaussianKernel(Matrix squared_distances, float gamma) {
  squared_distances = (squared_distances.array() * -gamma).exp();
  return squared_distances;
}

Matrix References::SquaredDistances(const Matrix& samples) const {
  Matrix distances = samples * rows_.transpose();
  for (Index i = 0; i < samples.rows(); ++i) {
    distances.row(i) =
        ((norms_ - 2 * distances.row(i)).array() + samples.row(i).squaredNorm()).max(0);
  }
  return distances;
}

std::vector<int> Nearest(std::span<const float> distances, int count) {
  std::vector<int> order(distances.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + count, {},
                            [&](int i) { return std::pair(distances[i], i); });
  order.resize(count);
  return order;
}

RowVector RebuildingWeights(Eigen::MatrixXd local_gram) {
  const double trace = local_gram.trace();
  local_gram.diagonal().array() += 1e-3 * (trace > 0 ? trace : 1);
  const Eigen::VectorXd weights = local_gram.ldlt().solve(Eigen::VectorXd::Ones(local_gram.rows()));
  return (weights / weights.sum()).cast<float>();
}

}  // namespace mien

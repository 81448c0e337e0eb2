#include "core/model/scorer.h"

#include <algorithm>

#include "core/features/products.h"

namespace mien {

Classifier Classifier::Folded() const {
  Classifier folded = *this;
  while (folded.projection) {
    const auto* map = std::get_if<LinearMap>(&folded.projection->step);
    if (map == nullptr) break;
    folded.bias += folded.weights.dot(map->offset);
    folded.weights = folded.weights * map->weights;
    folded.projection = folded.projection->input;
  }
  return folded;
}

Scorer::Scorer(const std::vector<Classifier>& classifiers) : biases_(classifiers.size()) {
  for (Index i = 0; i < biases_.size(); ++i) {
    const Classifier folded = classifiers[i].Folded();
    Stage& stage = stages_[StageOf(folded.projection)];
    stage.classifiers.push_back(i);
    stage.weights.conservativeResize(std::ssize(stage.classifiers), folded.weights.size());
    stage.weights.bottomRows(1) = folded.weights;
    biases_[i] = folded.bias;
  }
  for (Stage& stage : stages_) PoolKernels(stage);
}

void Scorer::PoolKernels(Stage& input) {
  if (input.kernels.empty()) return;
  std::vector<const KernelMap*> maps;
  maps.reserve(input.kernels.size());
  for (const size_t i : input.kernels)
    maps.push_back(&std::get<KernelMap>(stages_[i].projection->step));
  input.bank.emplace(maps);
  for (const size_t i : input.kernels) stages_[i].projection.reset();
}

size_t Scorer::StageOf(const Projection::Pointer& projection) {
  const auto known = std::ranges::find(stages_, projection, &Stage::projection);
  if (known != stages_.end()) return known - stages_.begin();
  const size_t input = StageOf(projection->input);
  if (std::holds_alternative<KernelMap>(projection->step))
    stages_[input].kernels.push_back(stages_.size());
  stages_.push_back({.projection = projection, .input = input});
  return stages_.size() - 1;
}

Matrix Scorer::Score(const Matrix& features) const {
  Matrix scores = biases_.replicate(features.rows(), 1);
  std::vector<Matrix> outputs(stages_.size());
  const auto output = [&](size_t stage) -> const Matrix& {
    return stage == 0 ? features : outputs[stage];
  };
  std::vector<float> products;
  for (size_t i = 0; i < stages_.size(); ++i) {
    const Stage& stage = stages_[i];
    if (stage.projection) outputs[i] = stage.projection->ApplyStep(output(stage.input));
    const Matrix& values = output(i);
    if (stage.bank) {
      std::vector<Matrix> kernels = stage.bank->Apply(values);
      for (size_t j = 0; j < kernels.size(); ++j) outputs[stage.kernels[j]] = std::move(kernels[j]);
    }
    products.resize(stage.classifiers.size());
    for (Index row = 0; row < values.rows(); ++row) {
      Multiply(stage.weights.data(), {values.row(row).data(), static_cast<size_t>(values.cols())},
               products);
      for (size_t j = 0; j < products.size(); ++j) scores(row, stage.classifiers[j]) += products[j];
    }
  }
  return scores;
}

}  // namespace mien

#include "trainer/fit/blend.h"

namespace mien {
namespace {

// The same function as weights on the features themselves, unless it is not linear.
std::optional<Classifier> OnFeatures(const Classifier& classifier, Index features) {
  Classifier flat = classifier.Folded();
  while (flat.projection) {
    const auto* selection = std::get_if<Selection>(&flat.projection->step);
    if (selection == nullptr) return std::nullopt;
    const Projection::Pointer input = flat.projection->input;
    RowVector spread = RowVector::Zero(Project(input, Matrix::Zero(1, features)).cols());
    Index at = 0;
    for (const auto [begin, end] : selection->ranges) {
      spread.segment(begin, end - begin) += flat.weights.segment(at, end - begin);
      at += end - begin;
    }
    flat = Classifier{input, spread, flat.bias}.Folded();
  }
  return flat;
}

}  // namespace

Judged JudgeAsItIs(const Dataset& dataset, Classifier classifier, const ActionUnit& unit,
                   std::vector<int> samples) {
  constexpr size_t kBlock = 1024;
  const Scorer scorer({classifier});
  Tuning tuning{.unit = unit, .samples = std::move(samples)};
  const std::span<const int> all = tuning.samples;
  for (size_t first = 0; first < all.size(); first += kBlock) {
    const Matrix scores = scorer.Score(dataset.Read(
        all.subspan(first, std::min(kBlock, all.size() - first)), dataset.AllFeatures()));
    tuning.log_odds.insert(tuning.log_odds.end(), scores.data(), scores.data() + scores.size());
  }
  tuning.outcomes = OutcomesOf(dataset, unit, all, tuning.log_odds);
  return {std::move(classifier), std::move(tuning)};
}

Judged Calibrated(Classifier classifier, Tuning tuning) {
  classifier.weights *= tuning.calibration.slope;
  classifier.bias = tuning.calibration(classifier.bias);
  return {std::move(classifier), std::move(tuning)};
}

Judged Recalibrated(const Dataset& dataset, const Judged& judged) {
  const Tuning& before = judged.tuning;
  return Calibrated(judged.classifier,
                    TuneScores(dataset, before.unit.number, before.samples, {before.log_odds}));
}

Judged Blend(const Dataset& dataset, const Judged& own, const Judged& other,
             std::span<const double> shares) {
  const std::optional<Classifier> a = OnFeatures(own.classifier, dataset.store->columns());
  const std::optional<Classifier> b = OnFeatures(other.classifier, dataset.store->columns());
  if (!a || !b) return own;
  std::vector<std::vector<float>> mixes;
  for (const double share : shares) {
    std::vector<float>& mix = mixes.emplace_back(own.tuning.log_odds);
    for (size_t i = 0; i < mix.size(); ++i)
      mix[i] = std::lerp(mix[i], other.tuning.log_odds[i], static_cast<float>(share));
  }
  Tuning tuning = TuneScores(dataset, own.tuning.unit.number, own.tuning.samples, std::move(mixes));
  const auto share = static_cast<float>(shares[std::exchange(tuning.c, own.tuning.c)]);
  return Calibrated(
      {{}, (1 - share) * a->weights + share * b->weights, std::lerp(a->bias, b->bias, share)},
      std::move(tuning));
}

void ShareSelections(std::vector<Classifier>& classifiers) {
  // Coarse, so that AUs of one region come out with the same selection.
  constexpr int kBlock = 64;
  std::map<Selection, Projection::Pointer> shared;
  for (Classifier& classifier : classifiers) {
    if (classifier.projection) continue;
    const auto size = static_cast<int>(classifier.weights.size());
    Selection used;
    for (int begin = 0; begin < size; begin += kBlock) {
      const int end = std::min(size, begin + kBlock);
      if (!classifier.weights.segment(begin, end - begin).isZero(0)) used.Append({begin, end});
    }
    if (used.ranges.empty() || used.size() == size) continue;
    const auto [entry, is_new] = shared.try_emplace(used);
    if (is_new) entry->second = Projection::Chain({}, used);
    classifier = {entry->second, entry->second->ApplyStep(classifier.weights), classifier.bias};
  }
}

}  // namespace mien

#include "trainer/study/checkpoints.h"

#include <nlohmann/json.hpp>
#include <set>

#include "common/program.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/sha256.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

template <typename Value>
std::string Digest(const std::vector<Value>& values) {
  return Sha256({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)});
}

std::vector<std::array<float, 3>> ViewEmbedding(const Dataset& dataset, const Candidate& candidate,
                                                const Split& split,
                                                const Projection::Pointer& projection) {
  constexpr size_t kPoints = 200;
  const std::vector<int>& present = dataset.manifest.units.at(candidate.unit).present;
  std::vector<int> samples;
  std::vector<int> classes;
  for (const int sample : split.test) {
    if (const int label = present[dataset.samples[sample].row]; label != kUnknown) {
      samples.push_back(sample);
      classes.push_back(label);
    }
  }
  const std::vector<int> shown = StratifiedSample(classes, kPoints, MakeRng(1, kPoints));
  if (shown.empty()) return {};
  const Matrix points =
      Project(projection, dataset.Read(Pick(samples, shown), dataset.AllFeatures()));
  // A one-dimensional embedding is spread out at random.
  cv::RNG rng;
  std::vector<std::array<float, 3>> view(shown.size());
  for (Index i = 0; i < points.rows(); ++i) {
    view[i] = {points(i, 0), points.cols() > 1 ? points(i, 1) : rng.uniform(0.0F, 1.0F),
               static_cast<float>(classes[shown[i]])};
  }
  return view;
}

ModelFacts DescribeModel(const Dataset& dataset, const Candidate& candidate, const Split& split,
                         const Trial& trial) {
  const Classifier folded = trial.ClassifierFor(0).Folded();
  Index numbers = folded.weights.size();
  for (const Projection* step = folded.projection.get(); step != nullptr;
       step = step->input.get()) {
    numbers += step->Parameters();
  }
  constexpr int kRepeats = 10;
  const Scorer scorer({folded});
  const Matrix face = dataset.Read(std::span(split.train).first(1), dataset.AllFeatures());
  const double start = ThreadCpuSeconds();
  for (int i = 0; i < kRepeats; ++i) scorer.Score(face);
  ModelFacts facts{static_cast<double>(trial.classifiers.weights.cols()),
                   static_cast<double>(numbers * sizeof(float)),
                   1e6 * (ThreadCpuSeconds() - start) / kRepeats};
  if (candidate.method.reduction() != recipe::NONE) {
    facts.view = ViewEmbedding(dataset, candidate, split, trial.projection);
  }
  return facts;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelFacts, dims, bytes, serving_microseconds, view)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, failure, reduction_seconds, classifier_seconds, sampled)

Checkpoint::Checkpoint(const Path& folder, const Dataset& dataset, std::vector<Candidate> group,
                       const Split& split, uint64_t seed, bool describe)
    : dataset_(dataset), group_(std::move(group)), split_(split), seed_(seed), describe_(describe) {
  std::string identity = fmt::format("{} {} {} {} {} {}", Version(), dataset.fingerprint,
                                     Digest(split.train), Digest(split.test), seed, describe);
  identity += Digest(group_.front().selection.ranges);
  std::set<int> units;
  for (const Candidate& candidate : group_) {
    identity += fmt::format(" {} {}", candidate.unit, candidate.method.SerializeAsString());
    if (!units.insert(candidate.unit).second) continue;
    const UnitLabels& labels = dataset.manifest.units.at(candidate.unit);
    identity += Digest(labels.present) + Digest(labels.intensity);
  }
  path_ = folder / (Sha256(identity).substr(0, 24) + ".trials");
}

void Checkpoint::Run(const std::function<void()>& after_each) const {
  nlohmann::json saved;
  RunTrials(dataset_, group_, split_, seed_, [&](size_t i, const Trial& trial) {
    const auto* scores = reinterpret_cast<const uint8_t*>(trial.scores.data());
    const bool describe = describe_ && trial.failure.empty();
    saved.push_back(
        {{"trial", trial},
         {"facts", describe ? DescribeModel(dataset_, group_[i], split_, trial) : ModelFacts()},
         {"scores",
          nlohmann::json::binary({scores, scores + sizeof(float) * trial.scores.size()})}});
    after_each();
  });
  std::string bytes;
  nlohmann::json::to_cbor(saved, bytes);
  WriteFile(path_, bytes);
}

std::vector<SavedTrial> Checkpoint::Load() const {
  try {
    std::vector<SavedTrial> trials;
    for (const nlohmann::json& saved : nlohmann::json::from_cbor(ReadFile(path_))) {
      Trial& trial =
          trials.emplace_back(saved.at("trial").get<Trial>(), saved.at("facts").get<ModelFacts>())
              .trial;
      if (!trial.failure.empty()) continue;
      trial.scores.resize(std::ssize(split_.test), group_[trials.size() - 1].method.c_size());
      std::ranges::copy(
          saved.at("scores").get_binary() | std::views::take(sizeof(float) * trial.scores.size()),
          reinterpret_cast<uint8_t*>(trial.scores.data()));
    }
    return trials;
  } catch (const nlohmann::json::exception&) {
    throw Error("{} is damaged; delete it and run the study again", path_.string());
  }
}

}  // namespace mien

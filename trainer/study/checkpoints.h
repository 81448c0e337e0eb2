#pragma once

#include "trainer/fit/trials.h"

namespace mien {

// What the study reports of a fitted model, which itself is not kept.
struct ModelFacts {
  double dims = 0;
  // Of its numbers, folded as the server holds them.
  double bytes = 0;
  // Projection and classifier for one face, without the features.
  double serving_microseconds = 0;
  // x, y and the label of some test samples in the embedding.
  std::vector<std::array<float, 3>> view;
};

struct SavedTrial {
  // Without its projection and classifiers.
  Trial trial;
  ModelFacts facts;
};

// The trials of one group of candidates on one split. They are saved under a name that changes with
// anything they depend on, so a stopped study goes on where it was and a changed one does not.
class Checkpoint {
 public:
  // `describe` asks for ModelFacts. The data set and the split must outlive the checkpoint.
  Checkpoint(const Path& folder, const Dataset& dataset, std::vector<Candidate> group,
             const Split& split, uint64_t seed, bool describe);

  bool IsDone() const { return std::filesystem::exists(path_); }
  void Run(const std::function<void()>& after_each) const;
  std::vector<SavedTrial> Load() const;

  size_t size() const { return group_.size(); }

 private:
  const Dataset& dataset_;
  std::vector<Candidate> group_;
  const Split& split_;
  uint64_t seed_;
  bool describe_;
  Path path_;
};

}  // namespace mien

#include "trainer/fit/folds.h"

#include <set>

#include "common/csv_reader.h"
#include "core/base/error.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

std::vector<int> ShuffledSubjects(const Dataset& dataset, std::span<const int> samples,
                                  uint64_t seed) {
  std::set<int> distinct;
  for (const int sample : samples) distinct.insert(dataset.RowOf(sample).subject);
  if (distinct.size() < 2) {
    throw Error("cross-validation needs two training subjects with a face, and there is one");
  }
  std::vector<int> subjects(distinct.begin(), distinct.end());
  cv::RNG rng = MakeRng(seed, subjects.size());
  Shuffle(subjects, rng);
  return subjects;
}

Split TestOn(const Dataset& dataset, std::span<const int> samples, const std::set<int>& subjects) {
  Split split;
  for (const int sample : samples) {
    if (!subjects.contains(dataset.RowOf(sample).subject)) {
      split.train.push_back(sample);
    } else if (!dataset.samples[sample].is_copy) {
      split.test.push_back(sample);
    }
  }
  return split;
}

}  // namespace

std::vector<Split> SubjectFolds(const Dataset& dataset, std::span<const int> samples, size_t folds,
                                uint64_t seed) {
  const std::vector<int> subjects = ShuffledSubjects(dataset, samples, seed);
  std::vector<std::set<int>> tested(std::min(folds, subjects.size()));
  for (size_t i = 0; i < subjects.size(); ++i) tested[i % tested.size()].insert(subjects[i]);
  std::vector<Split> splits;
  splits.reserve(tested.size());
  for (const std::set<int>& fold : tested) splits.push_back(TestOn(dataset, samples, fold));
  return splits;
}

Split HoldOutSubjects(const Dataset& dataset, double test_share, uint64_t seed) {
  const std::vector<int> samples = Sequence(dataset.samples.size());
  const std::vector<int> subjects = ShuffledSubjects(dataset, samples, seed);
  const int64_t count = std::clamp<int64_t>(
      std::llround(test_share * static_cast<double>(subjects.size())), 1, std::ssize(subjects) - 1);
  return TestOn(dataset, samples, {subjects.begin(), subjects.begin() + count});
}

std::vector<Split> ColumnFolds(const Dataset& dataset) {
  const Manifest& manifest = dataset.manifest;
  std::map<int, std::string> fold_of;
  for (const Manifest::Row& row : manifest.rows) {
    const std::string fold = PlainName(row.groups.front());
    const auto fail = [&](const std::string& problem) {
      throw Error("{}, line {}: {}", manifest.path.string(), row.line, problem);
    };
    if (IsMissingValue(fold)) fail("the row has no fold");
    if (const std::string& first = fold_of.emplace(row.subject, fold).first->second;
        first != fold) {
      fail(fmt::format(
          R"(subject "{}" is in the folds "{}" and "{}", so would be tested on themself)",
          manifest.subjects[row.subject], first, fold));
    }
  }
  std::map<std::string, std::set<int>> folds;
  for (const auto& [subject, fold] : fold_of) folds[fold].insert(subject);
  if (folds.size() < 2) throw Error("the fold column has only one value");
  // "train" is never tested on.
  folds.erase("train");
  std::vector<Split> splits;
  splits.reserve(folds.size());
  for (const auto& [name, subjects] : folds) {
    splits.push_back(TestOn(dataset, Sequence(dataset.samples.size()), subjects));
  }
  return splits;
}

}  // namespace mien

#pragma once

#include <opencv2/core.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace mien {

// Independent generators from one seed, so that a job's numbers do not depend on which ran first.
cv::RNG MakeRng(uint64_t seed, uint64_t stream);

// 0 to count - 1.
std::vector<int> Sequence(size_t count);
void Shuffle(std::vector<int>& values, cv::RNG& rng);

// The rising indices of at most `limit` samples. The classes get equal shares, as far as they can
// fill them.
std::vector<int> StratifiedSample(std::span<const int> classes, size_t limit, cv::RNG rng);

// values[i] for each index.
template <typename Value>
std::vector<Value> Pick(const std::vector<Value>& values, std::span<const int> indices) {
  std::vector<Value> picked;
  picked.reserve(indices.size());
  for (const int index : indices) picked.push_back(values[index]);
  return picked;
}

}  // namespace mien

#include "trainer/learn/sampling.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <random>

namespace mien {

cv::RNG MakeRng(uint64_t seed, uint64_t stream) {
  std::seed_seq sequence{seed, seed >> 32, stream, stream >> 32};
  std::array<uint32_t, 2> words{};
  sequence.generate(words.begin(), words.end());
  return {(uint64_t{words[0]} << 32) | words[1]};
}

std::vector<int> Sequence(size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

void Shuffle(std::vector<int>& values, cv::RNG& rng) {
  std::ranges::shuffle(values, std::mt19937(rng.next()));
}

std::vector<int> StratifiedSample(std::span<const int> classes, size_t limit, cv::RNG rng) {
  std::vector<int> order = Sequence(classes.size());
  if (order.size() <= limit) return order;
  Shuffle(order, rng);
  // Taking every class's first, then every class's second, and so on.
  std::map<int, int> taken;
  std::vector<int> rank(classes.size());
  for (const int index : order) rank[index] = taken[classes[index]]++;
  std::ranges::stable_sort(order, {}, [&](int index) { return rank[index]; });
  order.resize(limit);
  std::ranges::sort(order);
  return order;
}

}  // namespace mien

#pragma once

#include <algorithm>
#include <cmath>

namespace mien {

inline float ToProbability(float log_odds) { return 1 / (1 + std::exp(-log_odds)); }

inline float ToLogOdds(float probability) {
  const float inside = std::clamp(probability, 1e-30F, 1 - 1e-7F);
  return std::log(inside / (1 - inside));
}

}  // namespace mien

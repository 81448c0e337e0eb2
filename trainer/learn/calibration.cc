#include "trainer/learn/calibration.h"

#include <opencv2/core.hpp>

#include <algorithm>
#include <cmath>

#include "trainer/learn/sampling.h"

namespace mien {
namespace {

std::vector<int> ByRisingScore(std::span<const float> scores) {
  std::vector<int> order = Sequence(scores.size());
  std::ranges::stable_sort(order, {}, [&](int i) { return scores[i]; });
  return order;
}

}  // namespace

Calibration FitCalibration(std::span<const float> scores, std::span<const int> classes) {
  const auto positives = static_cast<double>(std::ranges::count(classes, 1));
  const double negatives = static_cast<double>(classes.size()) - positives;
  const auto target = [&](size_t i) {
    return classes[i] == 1 ? (positives + 1) / (positives + 2) : 1 / (negatives + 2);
  };
  const auto loss = [&](const cv::Vec2d& at) {
    double sum = 0;
    for (size_t i = 0; i < scores.size(); ++i) {
      const double z = at[0] * scores[i] + at[1];
      sum += std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))) - target(i) * z;
    }
    return sum;
  };
  const double prior = std::log((positives + 1) / (negatives + 1));
  cv::Vec2d fit(0, prior);
  double current = loss(fit);
  for (int iteration = 0; iteration < 50; ++iteration) {
    cv::Vec2d gradient;
    cv::Matx22d hessian = cv::Matx22d::eye() * 1e-9;
    for (size_t i = 0; i < scores.size(); ++i) {
      const cv::Vec2d x(scores[i], 1);
      const double p = 1 / (1 + std::exp(-fit.dot(x)));
      gradient += (p - target(i)) * x;
      hessian += p * (1 - p) * (x * x.t());
    }
    cv::Vec2d step = hessian.solve(gradient, cv::DECOMP_LU);
    while (cv::norm(step) > 1e-7 && loss(fit - step) >= current) step /= 2;
    if (!(cv::norm(step) > 1e-7)) break;
    fit -= step;
    current = loss(fit);
  }
  if (fit[0] <= 0) fit = {1e-2, prior};
  return {static_cast<float>(fit[0]), static_cast<float>(fit[1])};
}

void FitThresholds(std::span<const float> log_odds, std::span<const int> classes,
                   ActionUnit& unit) {
  // For calibrated probabilities the threshold that maximises F1 is half that F1 (Lipton, Elkan and
  // Narayanaswamy, 2014), which is steadier than the best cut through a few positives.
  const std::vector<int> order = ByRisingScore(log_odds);
  const auto positives = static_cast<float>(std::ranges::count(classes, 1));
  float hits = positives;
  float best_f1 = 0;
  std::vector<float> absent;
  for (size_t below = 0; below < order.size(); ++below) {
    best_f1 = std::max(best_f1, 2 * hits / (positives + static_cast<float>(order.size() - below)));
    if (classes[order[below]] == 1) {
      --hits;
    } else {
      absent.push_back(log_odds[order[below]]);
    }
  }
  constexpr float kHysteresis = 0.7F;
  unit.on_threshold = best_f1 / 2;
  unit.off_threshold = ToProbability(ToLogOdds(unit.on_threshold) - kHysteresis);
  unit.resting_log_odds = absent[absent.size() / 2];
}

void FitIntensity(std::span<const float> log_odds, std::span<const float> intensities,
                  ActionUnit& unit) {
  // A knot rests on at least this many samples, so that one odd face does not set the curve's end.
  const double least = std::min(8.0, static_cast<double>(log_odds.size()) / 4);
  struct Pool {
    double count, log_odds, intensity;
  };
  std::vector<Pool> pools;
  const auto merge_last = [&] {
    const Pool last = pools.back();
    pools.pop_back();
    Pool& pool = pools.back();
    pool.count += last.count;
    pool.log_odds = std::lerp(pool.log_odds, last.log_odds, last.count / pool.count);
    pool.intensity = std::lerp(pool.intensity, last.intensity, last.count / pool.count);
  };
  const auto violates = [&] {
    const Pool& before = pools[pools.size() - 2];
    return before.intensity >= pools.back().intensity || before.count < least;
  };
  for (const int i : ByRisingScore(log_odds)) {
    pools.push_back({1, log_odds[i], intensities[i]});
    while (pools.size() > 1 && violates()) merge_last();
  }
  if (pools.size() > 1 && pools.back().count < least) merge_last();
  for (const Pool& pool : pools) {
    unit.knot_log_odds.push_back(static_cast<float>(pool.log_odds));
    unit.knot_intensities.push_back(static_cast<float>(pool.intensity));
  }
}

}  // namespace mien

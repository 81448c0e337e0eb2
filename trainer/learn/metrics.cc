#include "trainer/learn/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "trainer/learn/sampling.h"

namespace mien {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

double Ratio(double numerator, double denominator) {
  return denominator > 0 ? numerator / denominator : kUndefined;
}

// Calls step(negatives, positives) for each run of equal scores.
template <typename Step>
void WalkRoc(const std::vector<Outcomes::Sample>& samples, std::span<const int> times,
             const Step& step) {
  std::array<double, 2> tied{};
  for (size_t i = 0; i < samples.size(); ++i) {
    tied[samples[i].present ? 1 : 0] += times.empty() ? 1 : times[samples[i].subject];
    if (i + 1 == samples.size() || samples[i + 1].score != samples[i].score) {
      step(tied[0], tied[1]);
      tied = {};
    }
  }
}

}  // namespace

Outcomes::Outcomes(std::vector<Sample> samples) : samples_(std::move(samples)) {
  std::ranges::stable_sort(samples_, std::greater(), &Sample::score);
  positives_ = static_cast<int>(std::ranges::count(samples_, true, &Sample::present));
}

double Outcomes::Auc(std::span<const int> times) const {
  double area = 0;
  double negatives = 0;
  double positives = 0;
  WalkRoc(samples_, times, [&](double new_negatives, double new_positives) {
    area += new_negatives * (positives + new_positives / 2);
    negatives += new_negatives;
    positives += new_positives;
  });
  return Ratio(area, negatives * positives);
}

double Outcomes::F1(std::span<const int> times) const {
  double hits = 0;
  double positives = 0;
  double predicted = 0;
  for (const Sample& sample : samples_) {
    const int count = times.empty() ? 1 : times[sample.subject];
    if (sample.present) positives += count;
    if (sample.predicted) predicted += count;
    if (sample.present && sample.predicted) hits += count;
  }
  return positives > 0 ? 2 * hits / (positives + predicted) : kUndefined;
}

double Outcomes::FalsePositiveRate() const {
  const auto is_false = [](const Sample& sample) { return sample.predicted && !sample.present; };
  return Ratio(static_cast<double>(std::ranges::count_if(samples_, is_false)), negatives());
}

double Outcomes::CalibrationError() const {
  std::array<double, 10> excess{};
  for (const Sample& sample : samples_) {
    excess[std::clamp(static_cast<int>(10 * sample.score), 0, 9)] +=
        sample.score - (sample.present ? 1.0 : 0.0);
  }
  double total = 0;
  for (const double bin : excess) total += std::abs(bin);
  return Ratio(total, static_cast<double>(samples_.size()));
}

std::vector<std::pair<float, float>> Outcomes::Roc(int points) const {
  std::vector<std::pair<float, float>> curve = {{0, 0}};
  if (positives() == 0 || negatives() == 0) return {};
  double x = 0;
  double y = 0;
  WalkRoc(samples_, {}, [&](double new_negatives, double new_positives) {
    x += new_negatives / negatives();
    y += new_positives / positives();
    if (x + y - curve.back().first - curve.back().second >= 2.0 / points) curve.emplace_back(x, y);
  });
  curve.emplace_back(1, 1);
  return curve;
}

Interval Percentiles(std::vector<double> values, double coverage) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return {kUndefined, kUndefined};
  std::ranges::sort(values);
  const auto outside = static_cast<size_t>((1 - coverage) / 2 * static_cast<double>(values.size()));
  return {values[outside], values[values.size() - 1 - outside]};
}

double Mean(std::span<const double> values) {
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
  return Ratio(sum, count);
}

std::vector<double> ColumnMeans(const std::vector<std::vector<double>>& rows) {
  std::vector<double> means(rows.empty() ? 0 : rows.front().size());
  std::vector<double> column(rows.size());
  for (size_t i = 0; i < means.size(); ++i) {
    std::ranges::transform(rows, column.begin(), [i](const auto& row) { return row[i]; });
    means[i] = Mean(column);
  }
  return means;
}

Bootstrap::Bootstrap(int subjects, uint64_t seed) : times_(kResamples, std::vector<int>(subjects)) {
  cv::RNG rng = MakeRng(seed, kResamples);
  for (std::vector<int>& times : times_) {
    for (int draw = 0; draw < subjects; ++draw) ++times[rng.uniform(0, subjects)];
  }
}

std::vector<double> Bootstrap::Aucs(const Outcomes& outcomes) const {
  std::vector<double> values(times_.size());
  std::ranges::transform(times_, values.begin(),
                         [&](const auto& times) { return outcomes.Auc(times); });
  return values;
}

std::vector<double> Bootstrap::F1s(const Outcomes& outcomes) const {
  std::vector<double> values(times_.size());
  std::ranges::transform(times_, values.begin(),
                         [&](const auto& times) { return outcomes.F1(times); });
  return values;
}

Agreement CompareIntensities(std::span<const float> truth, std::span<const float> predicted) {
  const auto count = static_cast<double>(truth.size());
  double truth_mean = 0;
  double predicted_mean = 0;
  double error = 0;
  for (size_t i = 0; i < truth.size(); ++i) {
    truth_mean += truth[i] / count;
    predicted_mean += predicted[i] / count;
    error += std::abs(truth[i] - predicted[i]);
  }
  // For two raters, (BMS - EMS) / (BMS + EMS) is twice their covariance over their variances' sum.
  double covariance = 0;
  double variances = 0;
  for (size_t i = 0; i < truth.size(); ++i) {
    const double a = truth[i] - truth_mean;
    const double b = predicted[i] - predicted_mean;
    covariance += a * b;
    variances += a * a + b * b;
  }
  return {Ratio(2 * covariance, variances), Ratio(error, count)};
}

}  // namespace mien

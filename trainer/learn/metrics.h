#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace mien {

// One AU's predictions beside the truth. A metric that they leave undefined is NaN.
class Outcomes {
 public:
  struct Sample {
    float score = 0;
    bool predicted = false;
    bool present = false;
    int subject = 0;
  };

  Outcomes() = default;
  explicit Outcomes(std::vector<Sample> samples);

  // `times`, by subject, is how often each is counted; empty for once.
  double Auc(std::span<const int> times = {}) const;
  double F1(std::span<const int> times = {}) const;
  double FalsePositiveRate() const;
  // The expected calibration error over ten equal bins, if the scores are probabilities.
  double CalibrationError() const;
  // (false, true) positive rates, with at most about `points` corners.
  std::vector<std::pair<float, float>> Roc(int points) const;

  int positives() const { return positives_; }
  int negatives() const { return static_cast<int>(samples_.size()) - positives_; }
  // By falling score.
  const std::vector<Sample>& samples() const { return samples_; }

 private:
  std::vector<Sample> samples_;
  int positives_ = 0;
};

struct Interval {
  double low = 0;
  double high = 0;
};

// The middle `coverage` of the values that are not NaN.
Interval Percentiles(std::vector<double> values, double coverage);
// Of the values that are not NaN.
double Mean(std::span<const double> values);
// The same for each position of equally long rows.
std::vector<double> ColumnMeans(const std::vector<std::vector<double>>& rows);

// Resamplings of the subjects, with replacement. Using the same ones for two methods pairs them.
class Bootstrap {
 public:
  static constexpr int kResamples = 400;

  Bootstrap(int subjects, uint64_t seed);

  // One value for each resampling.
  std::vector<double> Aucs(const Outcomes& outcomes) const;
  std::vector<double> F1s(const Outcomes& outcomes) const;

 private:
  std::vector<std::vector<int>> times_;
};

struct Agreement {
  double icc = 0;
  double mean_absolute_error = 0;
};

// ICC(3,1) of Shrout and Fleiss (1979), with truth and prediction as the two raters.
Agreement CompareIntensities(std::span<const float> truth, std::span<const float> predicted);

}  // namespace mien

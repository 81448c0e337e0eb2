#pragma once

#include <span>

#include "core/model/action_unit.h"

// What turns a classifier's raw scores into results. Fit all of it on out-of-fold scores.
namespace mien {

// log-odds = slope * score + intercept
struct Calibration {
  float operator()(float score) const { return slope * score + intercept; }

  float slope = 1;
  float intercept = 0;
};

// Platt scaling (1999), with his smoothed targets. The slope is kept positive, so that scores that
// predict nothing are not turned upside down.
Calibration FitCalibration(std::span<const float> scores, std::span<const int> classes);

// Sets the unit's thresholds and its resting log-odds.
void FitThresholds(std::span<const float> log_odds, std::span<const int> classes, ActionUnit& unit);

// Sets the unit's intensity curve by isotonic regression.
void FitIntensity(std::span<const float> log_odds, std::span<const float> intensities,
                  ActionUnit& unit);

}  // namespace mien

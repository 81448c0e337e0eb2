#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/log_odds.h"

namespace mien {

inline constexpr int kBlink = 45;

// "AU04"
std::string ActionUnitCode(int number);
// "Brow lowerer", or empty for a number that FACS does not use.
std::string_view ActionUnitName(int number);
// From "4", "AU4", "au 04" and the like.
std::optional<int> ParseActionUnit(std::string_view text);
// The same for the values of a flag. Throws at one that is no AU.
std::set<int> ParseActionUnits(const std::vector<std::string>& texts);

// Cross-validated over the training subjects.
struct Accuracy {
  float auc = 0;
  float auc_low = 0;
  float auc_high = 0;
  float f1 = 0;
  int positives = 0;
  int negatives = 0;
};

struct ActionUnitResult {
  float probability = 0;
  bool present = false;
  std::optional<float> intensity;
  // Its part of the face cannot be seen, so the rest says nothing.
  bool hidden = false;
};

// How one AU's log-odds become presence and intensity. bundle.proto describes the fields.
struct ActionUnit {
  bool has_intensity() const { return !knot_log_odds.empty(); }
  float Intensity(float log_odds) const;
  ActionUnitResult Judge(float log_odds, bool was_present) const;

  int number = 0;
  float on_threshold = 0.5F;
  float off_threshold = 0.5F;
  float resting_log_odds = 0;
  std::vector<float> knot_log_odds;
  std::vector<float> knot_intensities;
  Accuracy accuracy;
};

}  // namespace mien

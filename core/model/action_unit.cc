#include "core/model/action_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

#include "core/base/error.h"

namespace mien {

std::string ActionUnitCode(int number) { return fmt::format("AU{:02}", number); }

std::string_view ActionUnitName(int number) {
  static const std::map<int, std::string_view> kNames = {{1, "Inner brow raiser"},
                                                         {2, "Outer brow raiser"},
                                                         {4, "Brow lowerer"},
                                                         {5, "Upper lid raiser"},
                                                         {6, "Cheek raiser"},
                                                         {7, "Lid tightener"},
                                                         {9, "Nose wrinkler"},
                                                         {10, "Upper lip raiser"},
                                                         {11, "Nasolabial deepener"},
                                                         {12, "Lip corner puller"},
                                                         {13, "Sharp lip puller"},
                                                         {14, "Dimpler"},
                                                         {15, "Lip corner depressor"},
                                                         {16, "Lower lip depressor"},
                                                         {17, "Chin raiser"},
                                                         {18, "Lip pucker"},
                                                         {20, "Lip stretcher"},
                                                         {22, "Lip funneler"},
                                                         {23, "Lip tightener"},
                                                         {24, "Lip pressor"},
                                                         {25, "Lips part"},
                                                         {26, "Jaw drop"},
                                                         {27, "Mouth stretch"},
                                                         {28, "Lip suck"},
                                                         {43, "Eyes closed"},
                                                         {45, "Blink"}};
  const auto name = kNames.find(number);
  return name == kNames.end() ? "" : name->second;
}

std::optional<int> ParseActionUnit(std::string_view text) {
  static const std::regex kPattern(R"((?:[Aa][Uu][ _-]?)?0*([1-9][0-9]?))");
  std::cmatch match;
  if (text.size() > 8 || !std::regex_match(text.begin(), text.end(), match, kPattern)) {
    return std::nullopt;
  }
  return std::stoi(match[1]);
}

std::set<int> ParseActionUnits(const std::vector<std::string>& texts) {
  std::set<int> numbers;
  for (const std::string& text : texts) {
    const std::optional<int> number = ParseActionUnit(text);
    if (!number) throw UsageError("\"{}\" is not an AU; write 12 or AU12", text);
    numbers.insert(*number);
  }
  return numbers;
}

ActionUnitResult ActionUnit::Judge(float log_odds, bool was_present) const {
  ActionUnitResult result{.probability = ToProbability(log_odds)};
  result.present = result.probability >= (was_present ? off_threshold : on_threshold);
  if (has_intensity())
    result.intensity = std::clamp(Intensity(log_odds), result.present ? 1.0F : 0.0F, 5.0F);
  return result;
}

float ActionUnit::Intensity(float log_odds) const {
  const size_t above = std::ranges::upper_bound(knot_log_odds, log_odds) - knot_log_odds.begin();
  if (above == 0) return knot_intensities.front();
  if (above == knot_log_odds.size()) return knot_intensities.back();
  const float low = knot_log_odds[above - 1];
  return std::lerp(knot_intensities[above - 1], knot_intensities[above],
                   (log_odds - low) / (knot_log_odds[above] - low));
}

}  // namespace mien

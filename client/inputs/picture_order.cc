#include "client/inputs/picture_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>

namespace mien {
namespace {

constexpr std::string_view kDigits = "0123456789";

// Takes a run of digits off the front, and gives it without its padding.
std::string_view TakeNumber(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  while (digits.size() > 1 && digits[0] == '0') digits.remove_prefix(1);
  return digits;
}

// A name, taken apart: "cam2_0007" is "cam#_#" with 2 and 7.
struct NameParts {
  explicit NameParts(std::string_view name) {
    while (!name.empty()) {
      const std::string_view digits = TakeNumber(name);
      pattern += digits.empty() ? name[0] : '#';
      if (digits.empty()) {
        name.remove_prefix(1);
      } else {
        std::from_chars(digits.data(), digits.data() + digits.size(), numbers.emplace_back());
      }
    }
  }

  std::string pattern;
  std::vector<int64_t> numbers;
};

// The first number that differs between names of one pattern, if it rises throughout.
std::vector<int64_t> CountersOf(const std::vector<Path>& sorted) {
  const NameParts first(sorted.front().stem().native());
  const NameParts last(sorted.back().stem().native());
  const size_t which =
      std::ranges::mismatch(first.numbers, last.numbers).in1 - first.numbers.begin();
  std::vector<int64_t> counters;
  for (const Path& path : sorted) {
    const NameParts name(path.stem().native());
    if (name.pattern != first.pattern || which >= name.numbers.size() ||
        (!counters.empty() && name.numbers[which] <= counters.back())) {
      return {};
    }
    counters.push_back(name.numbers[which]);
  }
  return counters;
}

}  // namespace

bool NaturallyBefore(const Path& a, const Path& b) {
  std::string_view left = a.native();
  std::string_view right = b.native();
  while (!left.empty() && !right.empty()) {
    if (kDigits.find(left[0]) != std::string::npos && kDigits.find(right[0]) != std::string::npos) {
      const std::string_view x = TakeNumber(left);
      const std::string_view y = TakeNumber(right);
      if (x != y) return std::pair(x.size(), x) < std::pair(y.size(), y);
    } else if (left[0] != right[0]) {
      return left < right;
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.empty() == right.empty() ? a < b : left.empty();
}

SequenceNumbers NumberPictures(const std::vector<Path>& sorted) {
  SequenceNumbers plain{.frames = std::vector<uint64_t>(sorted.size())};
  std::iota(plain.frames.begin(), plain.frames.end(), 1);
  const std::vector<int64_t> counters =
      sorted.size() < 3 ? std::vector<int64_t>() : CountersOf(sorted);
  if (counters.empty()) return plain;

  // Names may count every fifth frame, or milliseconds.
  std::vector<int64_t> steps(counters.size() - 1);
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = counters[i + 1] - counters[i];
  std::vector<int64_t> ordered = steps;
  std::ranges::sort(ordered);
  const int64_t usual = ordered[(ordered.size() - 1) / 2];
  const auto is_gap = [&](int64_t step) { return step - usual > usual / 2; };
  const auto first_gap = std::ranges::find_if(steps, is_gap);
  if (first_gap == steps.end()) return plain;
  const std::string before = sorted[first_gap - steps.begin()].filename().string();

  // A date or a time of day leaps from 59 to 100 with nothing missing.
  bool may_be_clock = true;
  double usual_sum = 0;
  double usual_count = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    may_be_clock = may_be_clock && counters[i] % 100 < 60 &&
                   (!is_gap(steps[i]) || counters[i] / 100 != counters[i + 1] / 100);
    usual_sum += is_gap(steps[i]) ? 0 : static_cast<double>(steps[i]);
    usual_count += is_gap(steps[i]) ? 0 : 1;
  }
  const bool is_date = counters[0] >= 100'000'000;
  if (may_be_clock || is_date || ordered.front() <= usual / 2) {
    plain.note = fmt::format(
        "the pictures' numbers leap after {}, but do not seem to count frames; the pictures are "
        "taken as evenly spaced",
        before);
    return plain;
  }
  SequenceNumbers spaced{.frames = {1}};
  for (const int64_t step : steps) {
    const double frames = std::min(1e9, static_cast<double>(step) * usual_count / usual_sum);
    spaced.frames.push_back(spaced.frames.back() + (is_gap(step) ? std::llround(frames) : 1));
  }
  spaced.note = fmt::format(
      "{} numbered picture(s) are missing, the first after {}; the later ones keep their numbers' "
      "times",
      spaced.frames.back() - sorted.size(), before);
  return spaced;
}

}  // namespace mien

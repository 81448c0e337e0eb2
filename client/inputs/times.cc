#include "client/inputs/times.h"

#include <cmath>
#include <regex>

#include "common/csv_reader.h"

namespace mien {

std::optional<int64_t> ParseTime(const std::string& text) {
  // Spreadsheets and R may write seconds with an exponent.
  if (const std::optional<double> plain = ParseNumber(text); plain && *plain >= 0 && *plain < 1e9) {
    return std::llround(1e6 * *plain);
  }
  static const std::regex kTime(
      R"( *(?:(?:(\d{1,5}):)?(\d{1,7}):)?(\d{1,9}(?:\.\d{0,20})?|\.\d{1,20})s? *)");
  std::smatch parts;
  if (text.size() > 60 || !std::regex_match(text, parts, kTime)) return std::nullopt;
  double seconds = 0;
  for (size_t i = 1; i < parts.size(); ++i)
    seconds = 60 * seconds + ParseNumber(parts.str(i)).value_or(0);
  return std::llround(1e6 * seconds);
}

}  // namespace mien

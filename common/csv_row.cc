#include "common/csv_row.h"

#include <csv.h>

#include <array>
#include <charconv>
#include <cmath>

namespace mien {
namespace {

constexpr std::array<double, 10> kPowersOfTen = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};

}  // namespace

CsvRow& CsvRow::Text(std::string_view text) {
  const bool formula = text.size() > 1 && text.find_first_of("=+-@\t\r") == 0;
  const std::string cell = (formula ? "'" : "") + std::string(text);
  if (cell.find_first_of(",;\"\r\n\t") == std::string::npos) {
    out_ += cell;
  } else {
    const size_t at = out_.size();
    out_.resize(at + csv_write(nullptr, 0, cell.data(), cell.size()));
    csv_write(&out_[at], out_.size() - at, cell.data(), cell.size());
  }
  return Empty();
}

CsvRow& CsvRow::Names(std::string_view names) {
  out_ += names;
  return Empty();
}

CsvRow& CsvRow::Integer(int64_t value) {
  std::array<char, 24> digits{};
  out_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  return Empty();
}

// By whole numbers: a frame has some fifty of these, and formatting them as reals would take a
// tenth of its time.
CsvRow& CsvRow::Number(std::optional<double> value, int decimals) {
  if (!value || !(std::abs(*value) * kPowersOfTen[decimals] < 9e18)) return Empty();
  const int64_t scaled = std::llrint(*value * kPowersOfTen[decimals]);
  std::array<char, 32> text{};
  char* first = text.end();
  *--first = ',';
  int64_t rest = std::abs(scaled);
  for (int place = 0; place <= decimals || rest > 0; ++place, rest /= 10) {
    if (place == decimals && place > 0) *--first = '.';
    *--first = static_cast<char>('0' + rest % 10);
  }
  if (scaled < 0) *--first = '-';
  out_.append(first, text.end());
  return *this;
}

CsvRow& CsvRow::Empty(size_t cells) {
  out_.append(cells, ',');
  return *this;
}

double Rounded(double value, int decimals) {
  return std::rint(value * kPowersOfTen[decimals]) / kPowersOfTen[decimals] + 0.0;
}

}  // namespace mien

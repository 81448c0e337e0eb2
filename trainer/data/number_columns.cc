#include "trainer/data/number_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/console.h"

namespace mien {

namespace {

bool LooksLikeANumber(std::string cell) {
  // Whatever its separators, so that a column of numbers that cannot be read is refused.
  std::erase_if(cell, [](char letter) {
    return std::string_view(".,' \xC2\xA0").find(letter) != std::string_view::npos;
  });
  return ParseNumber(cell).has_value();
}

}  // namespace

NumberColumns::NumberColumns(CsvReader& reader,
                             const std::function<bool(const std::string&)>& is_other) {
  if (!reader.Next()) reader.Fail("there are no rows below the header");
  first_line_ = reader.line();
  for (size_t i = 0; i < reader.header().size(); ++i) {
    const std::string name = PlainName(reader.header()[i]);
    if (name.empty() || name.starts_with("unnamed:") || is_other(name)) continue;
    if (const std::string& cell = reader.Text(i); LooksLikeANumber(cell)) {
      numbers_.push_back(i);
    } else {
      texts_.emplace_back(i, cell);
    }
  }
  if (numbers_.empty()) reader.Fail("no column of features has a number");
  for (const auto& [column, cell] : texts_) {
    Say(fmt::format(R"(the column "{}" starts with "{}", so it is not taken as a feature)",
                    reader.header()[column], cell));
  }
}

void NumberColumns::Read(const CsvReader& reader, std::vector<float>& values) const {
  for (const auto& [column, cell] : texts_) {
    if (!LooksLikeANumber(reader.Text(column))) continue;
    reader.Fail(
        fmt::format(R"({} is a number here, but "{}" in line {}; a feature needs one in every row)",
                    reader.header()[column], cell, first_line_));
  }
  ReadNumbers(reader, numbers_, values);
}

void ReadNumbers(const CsvReader& reader, std::span<const size_t> columns,
                 std::vector<float>& values) {
  // Sums of squares of larger values would overflow single precision.
  constexpr double kLargest = 1e15;
  for (const size_t column : columns) {
    const double value = reader.RequiredNumber(column);
    if (std::abs(value) > kLargest) reader.FailCell(column, "between -1e15 and 1e15");
    values.push_back(static_cast<float>(value));
  }
}

}  // namespace mien

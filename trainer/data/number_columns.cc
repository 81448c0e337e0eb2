#include "trainer/data/number_columns.h"

#include <cmath>

namespace mien {

std::vector<size_t> FindNumberColumns(const CsvReader& reader,
                                      const std::function<bool(const std::string&)>& is_other) {
  std::vector<size_t> columns;
  for (size_t i = 0; i < reader.header().size(); ++i) {
    const std::string name = PlainName(reader.header()[i]);
    if (!name.empty() && !name.starts_with("unnamed:") && !is_other(name)) columns.push_back(i);
  }
  if (columns.empty()) reader.Fail("there is no column of features");
  return columns;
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

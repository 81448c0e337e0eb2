#pragma once

#include <functional>
#include <span>

#include "common/csv_reader.h"

namespace mien {

// The columns of a table that hold a feature vector. Unnamed ones, which are the row names that R
// and pandas write, never do, and nor do remarks and other columns without any number.
class NumberColumns {
 public:
  // Moves the reader to its first row. `is_other` gets each column's PlainName.
  NumberColumns(CsvReader& reader, const std::function<bool(const std::string&)>& is_other);

  const std::vector<size_t>& indices() const { return numbers_; }
  // Appends the present row's values. Throws at a column that has numbers in only some rows.
  void Read(const CsvReader& reader, std::vector<float>& values) const;

 private:
  std::vector<size_t> numbers_;
  // With their cells in the first row.
  std::vector<std::pair<size_t, std::string>> texts_;
  size_t first_line_ = 0;
};

// Appends the present row's values. Throws if one is missing.
void ReadNumbers(const CsvReader& reader, std::span<const size_t> columns,
                 std::vector<float>& values);

}  // namespace mien

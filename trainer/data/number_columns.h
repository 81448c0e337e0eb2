#pragma once

#include <functional>
#include <span>

#include "common/csv_reader.h"

namespace mien {

// The columns of a table that hold a feature vector. Unnamed ones, which are the row names that R
// and pandas write, never do.
std::vector<size_t> FindNumberColumns(const CsvReader& reader,
                                      const std::function<bool(const std::string&)>& is_other);

// Appends the present row's values. Throws if one is missing.
void ReadNumbers(const CsvReader& reader, std::span<const size_t> columns,
                 std::vector<float>& values);

}  // namespace mien

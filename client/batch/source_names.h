#pragma once

#include <array>

#include "client/inputs/input.h"
#include "common/credentials.h"
#include "common/csv_reader.h"

// A table's `source` cell means an input if it names it as the results do, or is a path to it from
// the table's folder.
namespace mien {

inline std::array<std::string, 2> SourceNames(const CsvReader& reader, size_t column) {
  return {HideCredentials(reader.Text(column)), AbsolutePath(reader.FilePath(column))};
}

inline std::array<std::string, 2> SourceNames(const Input& input) {
  return {input.name, AbsolutePath(input.address.empty() ? input.name : input.address)};
}

}  // namespace mien

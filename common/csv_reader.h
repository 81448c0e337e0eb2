#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/files.h"

namespace mien {

// Reads a table row by row, as people and spreadsheets save them: UTF-8 with or without a BOM, any
// line ending, commas, semicolons or tabs, title lines above the header, and blank rows.
class CsvReader {
 public:
  // The header is the first row that has a column named `key_column`, or without one, the first of
  // the widest rows at the top.
  explicit CsvReader(const Path& path, std::string_view key_column = {});
  ~CsvReader();

  // Moves to the next row. Throws if it is malformed or not as wide as the header.
  bool Next();

  const std::vector<std::string>& header() const { return header_; }
  // Letter case does not matter, and a space or a hyphen matches an underscore.
  std::optional<size_t> FindColumn(std::string_view name) const;
  size_t Column(std::string_view name) const;

  const std::string& Text(size_t column) const { return cells_[column]; }
  // Nothing for an empty cell, NA and the like. Takes a decimal comma where commas do not separate.
  std::optional<double> Number(size_t column) const;
  double RequiredNumber(size_t column) const;
  // Relative to the table's own folder, with backslashes read as slashes.
  Path FilePath(size_t column) const;

  size_t line() const { return line_; }
  // Both throw, naming the file and the line.
  [[noreturn]] void Fail(std::string_view problem) const;
  [[noreturn]] void FailCell(size_t column, std::string_view rule) const;

 private:
  class Parser;

  void CheckNamesDiffer() const;

  Path path_;
  char delimiter_ = ',';
  std::unique_ptr<Parser> parser_;
  std::vector<std::string> header_;
  std::vector<std::string> cells_;
  size_t line_ = 0;
};

// Lower case, with underscores for spaces and hyphens.
std::string PlainName(std::string_view name);
bool IsMissingValue(std::string_view cell);
std::optional<double> ParseNumber(std::string_view text);

}  // namespace mien

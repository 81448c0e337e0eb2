#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mien {

// Appends one row of CSV to a string. The row ends when the object does.
class CsvRow {
 public:
  explicit CsvRow(std::string& out) : out_(out) {}
  CsvRow(const CsvRow&) = delete;
  CsvRow& operator=(const CsvRow&) = delete;
  ~CsvRow() { out_.back() = '\n'; }

  // Quoted if need be. Text that a spreadsheet would run as a formula gets a leading apostrophe.
  CsvRow& Text(std::string_view text);
  // Each of the comma-separated names.
  CsvRow& Names(std::string_view names);
  CsvRow& Integer(int64_t value);
  // Up to 9 decimals. An empty cell for nothing, or for a value that is not finite.
  CsvRow& Number(std::optional<double> value, int decimals);
  CsvRow& Empty(size_t cells = 1);

 private:
  std::string& out_;
};

// The value as CsvRow::Number writes it.
double Rounded(double value, int decimals);

}  // namespace mien

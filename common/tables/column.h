#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/csv_row.h"

namespace mien {

// A flag is 0 or 1, and in JSON false or true.
enum class CellType : uint8_t { kFlag, kInteger, kNumber, kText };

// A number, a text that lasts as long as its row, or nothing.
struct Cell {
  Cell() = default;
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Cell(Number value) : number(static_cast<double>(value)) {}
  template <typename Number>
  Cell(const std::optional<Number>& value) : Cell(value ? Cell(*value) : Cell()) {}
  Cell(std::string_view value) : text(value) {}

  bool empty() const { return !std::isfinite(number) && text.empty(); }

  double number = NAN;
  std::string_view text;
};

// One column of a table whose rows are made from `Row`s. Every format is written from these.
template <typename Row>
struct Column {
  std::string name;
  CellType type = CellType::kNumber;
  // A number is rounded to this many in every format, so that all of them agree.
  int decimals = 0;
  std::function<Cell(const Row&)> read;
};

template <typename Columns>
std::string CsvHeaderOf(const Columns& columns) {
  std::string text;
  {
    CsvRow row(text);
    for (const auto& column : columns) row.Text(column.name);
  }
  return text;
}

template <typename Columns, typename Row>
void AppendCsvRow(const Columns& columns, const Row& row, std::string& out) {
  CsvRow line(out);
  for (const auto& column : columns) {
    const Cell cell = column.read(row);
    column.type == CellType::kText ? line.Text(cell.text)
                                   : line.Number(cell.number, column.decimals);
  }
}

}  // namespace mien

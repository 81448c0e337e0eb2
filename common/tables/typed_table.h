#pragma once

#include <map>

#include "common/tables/column.h"

namespace mien {

// One column's values, as a data frame holds them.
class TypedColumn {
 public:
  TypedColumn(std::string column_name, CellType column_type, int decimals)
      : name(std::move(column_name)), type(column_type), decimals_(decimals) {}

  void Add(const Cell& cell);
  void Append(const TypedColumn& more);

  std::string name;
  CellType type;
  // Unless it is text: rounded as in CSV, and NaN for an empty cell.
  std::vector<double> numbers;
  // If it is text: indices into `labels`, and -1 for an empty cell.
  std::vector<int32_t> codes;
  std::vector<std::string> labels;

 private:
  int32_t CodeOf(std::string_view label);

  int decimals_;
  std::map<std::string, int32_t, std::less<>> codes_by_label_;
};

using TypedTable = std::vector<TypedColumn>;

template <typename Columns>
TypedTable EmptyTableOf(const Columns& columns) {
  TypedTable table;
  for (const auto& column : columns) table.emplace_back(column.name, column.type, column.decimals);
  return table;
}

// `table` was made from these columns.
template <typename Columns, typename Row>
void AppendTypedRow(const Columns& columns, const Row& row, TypedTable& table) {
  for (size_t i = 0; i < columns.size(); ++i) table[i].Add(columns[i].read(row));
}

}  // namespace mien

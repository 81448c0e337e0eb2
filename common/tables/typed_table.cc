#include "common/tables/typed_table.h"

namespace mien {

void TypedColumn::Add(const Cell& cell) {
  if (type == CellType::kText) {
    codes.push_back(cell.empty() ? -1 : CodeOf(cell.text));
  } else {
    numbers.push_back(cell.empty() ? NAN : Rounded(cell.number, decimals_));
  }
}

void TypedColumn::Append(const TypedColumn& more) {
  numbers.insert(numbers.end(), more.numbers.begin(), more.numbers.end());
  for (const int32_t code : more.codes) codes.push_back(code < 0 ? -1 : CodeOf(more.labels[code]));
}

int32_t TypedColumn::CodeOf(std::string_view label) {
  if (const auto known = codes_by_label_.find(label); known != codes_by_label_.end())
    return known->second;
  labels.emplace_back(label);
  return codes_by_label_[labels.back()] = static_cast<int32_t>(labels.size() - 1);
}

}  // namespace mien

#pragma once

#include "common/tables/column.h"
#include "core/session/episodes.h"

// The columns of events and summaries. docs/outputs.md describes them.
namespace mien {

struct EventRow {
  EventRow(std::string_view source_name, const v1::Episode& ended);

  std::string_view source;
  const v1::Episode& episode;
  // "AU12", or "AU06+AU12".
  std::string unit;
  // The person and the unit, as an annotation tool wants them.
  std::string tier;
};

struct SummaryRow {
  std::string_view source;
  UnitTotals totals;
  std::string unit;
};

const std::vector<Column<EventRow>>& EventColumns();
const std::vector<Column<SummaryRow>>& SummaryColumns();

// A source without a face gets one row, so that it does not go missing from the table.
std::vector<SummaryRow> SummaryRows(std::string_view source, std::vector<UnitTotals> totals);

}  // namespace mien

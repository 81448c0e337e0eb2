#include "common/tables/episode_columns.h"

#include "common/tables/layout.h"

namespace mien {
namespace {

template <typename Numbers>
std::string JoinCodes(const Numbers& numbers) {
  std::string codes;
  for (const auto number : numbers)
    codes += (codes.empty() ? "" : "+") + ActionUnitCode(static_cast<int>(number));
  return codes;
}

Cell PerSecond(std::optional<double> amount, const UnitTotals& totals) {
  return amount && totals.seconds > 0 ? Cell(*amount / totals.seconds) : Cell();
}

}  // namespace

EventRow::EventRow(std::string_view source_name, const v1::Episode& ended)
    : source(source_name),
      episode(ended),
      unit(JoinCodes(ended.action_units())),
      tier(PersonName(ended.face_id(), ended.region()) + " " + unit) {}

const std::vector<Column<EventRow>>& EventColumns() {
  using enum CellType;
  using Row = EventRow;
  static const std::vector<Column<Row>> kColumns = {
      {"source", kText, 0, [](const Row& row) { return row.source; }},
      {"face_id", kInteger, 0, [](const Row& row) { return row.episode.face_id(); }},
      {"region", kText, 0, [](const Row& row) { return Cell(row.episode.region()); }},
      {"au", kText, 0, [](const Row& row) { return Cell(row.unit); }},
      {"tier", kText, 0, [](const Row& row) { return Cell(row.tier); }},
      {"onset", kNumber, 3, [](const Row& row) { return ToSeconds(row.episode.onset_us()); }},
      {"peak", kNumber, 3, [](const Row& row) { return ToSeconds(row.episode.peak_us()); }},
      {"offset", kNumber, 3, [](const Row& row) { return ToSeconds(row.episode.offset_us()); }},
      {"peak_probability", kNumber, 3,
       [](const Row& row) { return row.episode.peak_probability(); }},
      {"peak_intensity", kNumber, 2,
       [](const Row& row) {
         return row.episode.has_peak_intensity() ? Cell(row.episode.peak_intensity()) : Cell();
       }},
  };
  return kColumns;
}

const std::vector<Column<SummaryRow>>& SummaryColumns() {
  using enum CellType;
  using Row = SummaryRow;
  static const std::vector<Column<Row>> kColumns = {
      {"source", kText, 0, [](const Row& row) { return row.source; }},
      {"face_id", kInteger, 0, [](const Row& row) { return row.totals.face_id; }},
      {"region", kText, 0, [](const Row& row) { return Cell(row.totals.region); }},
      {"au", kText, 0, [](const Row& row) { return Cell(row.unit); }},
      {"frames", kInteger, 0, [](const Row& row) { return row.totals.frames; }},
      {"seconds", kNumber, 3, [](const Row& row) { return row.totals.seconds; }},
      {"share_present", kNumber, 4,
       [](const Row& row) { return PerSecond(row.totals.present_seconds, row.totals); }},
      {"mean_intensity", kNumber, 3,
       [](const Row& row) { return PerSecond(row.totals.intensity_seconds, row.totals); }},
      // Of what was never judged, the number of episodes is not known.
      {"episodes", kInteger, 0,
       [](const Row& row) { return row.totals.frames > 0 ? Cell(row.totals.episodes) : Cell(); }},
      // A lone picture has no rate.
      {"episodes_per_minute", kNumber, 2,
       [](const Row& row) {
         const auto episodes = static_cast<double>(row.totals.episodes);
         return row.totals.frames > 1 ? PerSecond(60 * episodes, row.totals) : Cell();
       }},
  };
  return kColumns;
}

std::vector<SummaryRow> SummaryRows(std::string_view source, std::vector<UnitTotals> totals) {
  if (totals.empty()) totals.emplace_back();
  std::vector<SummaryRow> rows;
  rows.reserve(totals.size());
  for (const UnitTotals& one : totals) rows.push_back({source, one, JoinCodes(one.action_units)});
  return rows;
}

}  // namespace mien

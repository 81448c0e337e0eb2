#include "client/batch/tables.h"

#include "common/tables/episode_columns.h"

namespace mien {
namespace {

Tables EmptyTables(const ResultColumns& columns) {
  return {.results = EmptyTableOf(columns),
          .events = EmptyTableOf(EventColumns()),
          .summary = EmptyTableOf(SummaryColumns())};
}

Tables AnalyzeOne(Batch& batch, size_t index, const ResultColumns& columns) {
  const ResultSource source = batch.SourceOf(index);
  Tables tables = EmptyTables(columns);
  const auto add_row = [&](const ResultRow& row) { AppendTypedRow(columns, row, tables.results); };
  const InputHandlers handlers{
      .begin = [&] { tables = EmptyTables(columns); },
      .result = [&](const v1::FrameResult& result) { ForEachRow(source, result, add_row); },
      .episode =
          [&](const v1::Episode& episode) {
            AppendTypedRow(EventColumns(), EventRow(source.name, episode), tables.events);
          },
      .totals =
          [&](std::vector<UnitTotals> totals) {
            for (const SummaryRow& row : SummaryRows(source.name, std::move(totals)))
              AppendTypedRow(SummaryColumns(), row, tables.summary);
          }};
  Tables::Source done{.name = source.name};
  try {
    batch.Analyze(index, handlers, done.outcome);
  } catch (const std::exception& error) {
    done.failure = error.what();
  }
  tables.sources = {std::move(done)};
  return tables;
}

void AppendTables(Tables more, Tables& all) {
  const bool is_first = all.sources.empty();
  all.sources.push_back(std::move(more.sources.front()));
  for (TypedTable Tables::* table : {&Tables::results, &Tables::events, &Tables::summary}) {
    if (is_first) {
      all.*table = std::move(more.*table);
      continue;
    }
    for (size_t i = 0; i < (all.*table).size(); ++i) (all.*table)[i].Append((more.*table)[i]);
  }
}

}  // namespace

Tables AnalyzeToTables(const AnalysisRequest& request, const Caller& caller) {
  Batch batch(request, caller);
  const ResultColumns columns = ColumnsOf(batch.layout());
  Tables all = EmptyTables(columns);
  all.layout = batch.layout();
  std::mutex mutex;
  // Those that are done before their turn.
  std::map<size_t, Tables> waiting;
  batch.ForEachInput([&](size_t index) {
    Tables tables = AnalyzeOne(batch, index, columns);
    const std::scoped_lock lock(mutex);
    waiting.emplace(index, std::move(tables));
    while (auto next = waiting.extract(all.sources.size()))
      AppendTables(std::move(next.mapped()), all);
  });
  return all;
}

}  // namespace mien

#include "trainer/evaluate/score_table.h"

#include <cmath>

#include "common/csv_row.h"
#include "trainer/learn/metrics.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

// Figures that can be averaged over AUs. Resampled AUCs start with the one that was observed.
struct Scores {
  int positives = 0;
  int negatives = 0;
  // Labelled, but of a face that was not found or a part that was not judged.
  int unanswered = 0;
  std::vector<double> aucs;
  // The same less those of the whole set.
  std::vector<double> auc_gaps;
  // F1, false positives, calibration error, ICC and intensity error.
  std::vector<double> others;
};

Scores ScoreUnit(const Manifest& manifest, const UnitLabels& labels,
                 const std::vector<std::optional<ActionUnitResult>>& results,
                 std::span<const int> rows, const Bootstrap& bootstrap) {
  std::vector<Outcomes::Sample> samples;
  std::vector<float> truth;
  std::vector<float> predicted;
  int unanswered = 0;
  for (const int row : rows) {
    const std::optional<ActionUnitResult>& result = results[row];
    if (!result || result->hidden) {
      unanswered += static_cast<int>(labels.present[row] != kUnknown);
      continue;
    }
    if (labels.present[row] != kUnknown) {
      samples.push_back({result->probability, result->present, labels.present[row] == 1,
                         manifest.rows[row].subject});
    }
    if (result->intensity && !labels.intensity.empty() && !std::isnan(labels.intensity[row])) {
      truth.push_back(labels.intensity[row]);
      predicted.push_back(*result->intensity);
    }
  }
  const Outcomes outcomes(std::move(samples));
  const Agreement agreement = CompareIntensities(truth, predicted);
  Scores scores{outcomes.positives(), outcomes.negatives(), unanswered, bootstrap.Aucs(outcomes)};
  scores.aucs.insert(scores.aucs.begin(), outcomes.Auc());
  scores.others = {outcomes.F1(), outcomes.FalsePositiveRate(), outcomes.CalibrationError(),
                   agreement.icc, agreement.mean_absolute_error};
  return scores;
}

Scores Average(const std::map<int, Scores>& units) {
  Scores mean;
  for (const auto field : {&Scores::aucs, &Scores::auc_gaps, &Scores::others}) {
    std::vector<std::vector<double>> rows;
    rows.reserve(units.size());
    for (const auto& [number, scores] : units) rows.push_back(scores.*field);
    mean.*field = ColumnMeans(rows);
  }
  for (const auto& [number, scores] : units) {
    mean.positives += scores.positives;
    mean.negatives += scores.negatives;
    mean.unanswered += scores.unanswered;
  }
  return mean;
}

void WriteScores(const std::string& group, const std::string& unit, const Scores& scores,
                 std::string& out) {
  CsvRow row(out);
  row.Text(group).Text(unit).Integer(scores.positives).Integer(scores.negatives);
  const auto with_interval = [&](const std::vector<double>& values, double coverage) {
    const Interval interval = Percentiles({values.begin() + 1, values.end()}, coverage);
    row.Number(values.front(), 4).Number(interval.low, 4).Number(interval.high, 4);
  };
  with_interval(scores.aucs, 0.9);
  for (const double value : scores.others) row.Number(value, 4);
  with_interval(scores.auc_gaps, 0.9);
  row.Integer(scores.unanswered);
}

}  // namespace

std::string MakeScoreTable(const Manifest& manifest, const Predictions& predictions,
                           const std::vector<std::string>& group_columns) {
  std::string table;
  CsvRow(table).Names(
      "group,au,positives,negatives,auc,auc_low,auc_high,f1,false_positive_rate,calibration_error,"
      "icc,intensity_error,auc_gap,auc_gap_low,auc_gap_high,unanswered");
  const Bootstrap bootstrap(static_cast<int>(manifest.subjects.size()), 1);
  std::map<int, Scores> whole;
  const auto add_group = [&](const std::string& group, std::span<const int> rows) {
    std::map<int, Scores> units;
    for (const auto& [number, results] : predictions) {
      Scores& scores = units[number] =
          ScoreUnit(manifest, manifest.units.at(number), results, rows, bootstrap);
      const Scores& all = whole.emplace(number, scores).first->second;
      scores.auc_gaps.resize(scores.aucs.size());
      std::ranges::transform(scores.aucs, all.aucs, scores.auc_gaps.begin(), std::minus());
      WriteScores(group, ActionUnitCode(number), scores, table);
    }
    WriteScores(group, "mean", Average(units), table);
  };
  add_group("all", Sequence(manifest.rows.size()));
  for (size_t column = 0; column < group_columns.size(); ++column) {
    std::map<std::string, std::vector<int>> groups;
    for (int row = 0; row < std::ssize(manifest.rows); ++row) {
      groups[manifest.rows[row].groups[column]].push_back(row);
    }
    for (const auto& [value, rows] : groups) add_group(group_columns[column] + "=" + value, rows);
  }
  return table;
}

}  // namespace mien

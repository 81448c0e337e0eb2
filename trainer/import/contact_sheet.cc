#include "trainer/import/contact_sheet.h"

#include <opencv2/imgproc.hpp>

#include "core/base/parallel.h"
#include "core/model/action_unit.h"

namespace mien {
namespace {

constexpr int kSide = 200;
constexpr int kPairs = 4;
constexpr int kMargin = 20;

// Spread evenly over the manifest, and so over its subjects.
std::vector<int> FindOnsets(const Manifest& manifest, const std::vector<int>& present) {
  std::vector<int> onsets;
  for (int row = 1; row < std::ssize(present); ++row) {
    const Manifest::Row& before = manifest.rows[row - 1];
    if (present[row - 1] == 0 && present[row] == 1 &&
        before.subject == manifest.rows[row].subject &&
        before.path.parent_path() == manifest.rows[row].path.parent_path()) {
      onsets.push_back(row);
    }
  }
  std::vector<int> shown(std::min<size_t>(kPairs, onsets.size()));
  for (size_t i = 0; i < shown.size(); ++i) shown[i] = onsets[i * onsets.size() / shown.size()];
  return shown;
}

}  // namespace

cv::Mat1b DrawOnsets(const Manifest& manifest, int threads, SkippedRows& skipped) {
  cv::Mat1b sheet(static_cast<int>(manifest.units.size()) * (kSide + kMargin),
                  kPairs * (2 * kSide + kMargin), 255);
  std::map<int, std::vector<cv::Point>> places;
  int top = kMargin;
  for (const auto& [unit, labels] : manifest.units) {
    int left = 0;
    for (const int onset : FindOnsets(manifest, labels.present)) {
      const std::string caption = ActionUnitCode(unit) +
                                  " off, on: " + manifest.subjects[manifest.rows[onset].subject] +
                                  ", line " + std::to_string(manifest.rows[onset].line);
      cv::putText(sheet, caption, {left, top - 5}, cv::FONT_HERSHEY_SIMPLEX, 0.45, 0, 1,
                  cv::LINE_AA);
      places[onset - 1].emplace_back(left, top);
      places[onset].emplace_back(left + kSide, top);
      left += 2 * kSide + kMargin;
    }
    top += kSide + kMargin;
  }
  std::vector<int> wanted;
  wanted.reserve(places.size());
  for (const auto& [row, corners] : places) wanted.push_back(row);
  const std::vector<FileRows> recordings = GroupByFile(manifest, wanted);
  ParallelFor(recordings.size(), threads, [&](size_t i) {
    ReadFileRows(manifest, recordings[i], skipped,
                 [&](const Frame& frame, std::span<const int> rows) {
                   const double scale =
                       static_cast<double>(kSide) / std::max(frame.pixels.cols, frame.pixels.rows);
                   const cv::Size size(cvCeil(scale * frame.pixels.cols - 1e-6),
                                       cvCeil(scale * frame.pixels.rows - 1e-6));
                   for (const int row : rows) {
                     for (const cv::Point corner : places.at(row)) {
                       cv::resize(frame.pixels, sheet({corner, size}), size, 0, 0, cv::INTER_AREA);
                     }
                   }
                 });
  });
  return sheet;
}

}  // namespace mien

#include "trainer/evaluate/predictions.h"

#include "common/progress.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/session/readings.h"
#include "mien/session.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

std::vector<std::vector<FileRows>> GroupIntoStreams(const Manifest& manifest, bool as_video) {
  std::vector<std::vector<FileRows>> streams;
  std::map<std::pair<Path, int>, size_t> sequences;
  for (FileRows& file_rows : GroupByFile(manifest, Sequence(manifest.rows.size()))) {
    const Manifest::Row& row = manifest.rows[file_rows.front()];
    size_t stream = streams.size();
    if (as_video && row.frame == 0) {
      stream =
          sequences.emplace(std::pair(row.path.parent_path(), row.subject), stream).first->second;
    }
    streams.resize(std::max(streams.size(), stream + 1));
    streams[stream].push_back(std::move(file_rows));
  }
  return streams;
}

PixelView ViewOf(const Frame& frame) {
  const cv::Mat& grey = frame.pixels;
  return {.timestamp_us = frame.timestamp_us,
          .width = static_cast<uint32_t>(grey.cols),
          .height = static_cast<uint32_t>(grey.rows),
          .stride = static_cast<uint32_t>(grey.step),
          .data = {grey.ptr(), grey.ptr(grey.rows - 1) + grey.cols}};
}

void NotePredictions(const v1::FrameResult& result, const Manifest& manifest, int row,
                     Predictions& predictions, SkippedRows& skipped) {
  std::vector<cv::Rect2f> boxes;
  for (const v1::Face& face : result.faces())
    boxes.emplace_back(face.box().x(), face.box().y(), face.box().width(), face.box().height());
  const std::optional<size_t> chosen = ChooseFace(manifest.rows[row], boxes);
  if (!chosen) return skipped.NoteUnusable(row, kNoFaceFound);
  const v1::Face& face = result.faces(static_cast<int>(*chosen));
  if (!face.success()) return skipped.NoteUnusable(row, kFaceNotJudged);
  for (int i = 0; i < face.action_units_size(); ++i) {
    predictions.at(static_cast<int>(face.action_units(i).number()))[row] =
        UnitOf(face, i).value_or(ActionUnitResult{.hidden = true});
  }
}

}  // namespace

Predictions Predict(const Model::Handle& model, const Manifest& manifest, bool as_video,
                    int threads, SkippedRows& skipped) {
  Predictions predictions;
  v1::StreamConfig config;
  config.set_unrelated_pictures(!as_video);
  for (const ActionUnit& unit : model->action_units()) {
    if (!manifest.units.contains(unit.number)) continue;
    config.mutable_options()->add_action_units(unit.number);
    predictions[unit.number].resize(manifest.rows.size());
  }
  if (predictions.empty()) throw Error("the manifest labels none of the model's AUs");

  const std::vector<std::vector<FileRows>> streams = GroupIntoStreams(manifest, as_video);
  Progress progress("evaluating", static_cast<double>(manifest.rows.size()));
  ParallelFor(streams.size(), threads, [&](size_t i) {
    Session session(model, config);
    const auto visit = [&](const Frame& frame, std::span<const int> rows) {
      if (rows.empty() && !as_video) return;
      v1::AnalyzeResponse response;
      session.Process(ViewOf(frame), response);
      for (const int row : rows)
        NotePredictions(response.results(0), manifest, row, predictions, skipped);
      progress.Advance(static_cast<double>(rows.size()));
    };
    for (const FileRows& file_rows : streams[i]) ReadFileRows(manifest, file_rows, skipped, visit);
  });
  return predictions;
}

}  // namespace mien

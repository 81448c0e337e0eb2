#include "trainer/evaluate/predictions.h"

#include "common/progress.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

std::vector<std::vector<Recording>> GroupIntoStreams(const Manifest& manifest, bool as_video) {
  std::vector<std::vector<Recording>> streams;
  std::map<std::pair<Path, int>, size_t> sequences;
  for (Recording& recording : GroupByFile(manifest, Sequence(manifest.rows.size()))) {
    const Manifest::Row& row = manifest.rows[recording.front()];
    size_t stream = streams.size();
    if (as_video && row.frame == 0) {
      stream =
          sequences.emplace(std::pair(row.path.parent_path(), row.subject), stream).first->second;
    }
    streams.resize(std::max(streams.size(), stream + 1));
    streams[stream].push_back(std::move(recording));
  }
  return streams;
}

void Record(const Analyzer& analyzer, const std::vector<FaceResult>& faces,
            const Manifest& manifest, int row, Predictions& predictions, SkippedRows& skipped) {
  std::vector<cv::Rect2f> boxes(faces.size());
  std::ranges::transform(faces, boxes.begin(), &FaceResult::box);
  const std::optional<size_t> chosen = ChooseFace(manifest.rows[row], boxes);
  if (!chosen) return skipped.NoteUnusable(row, kNoFaceFound);
  const FaceResult& face = faces[*chosen];
  if (!face.success) return skipped.NoteUnusable(row, kFaceNotJudged);
  for (size_t i = 0; i < face.action_units.size(); ++i) {
    predictions.at(analyzer.action_units()[i]->number)[row] = face.action_units[i];
  }
}

}  // namespace

Predictions Predict(const Model::Handle& model, const Manifest& manifest, bool as_video,
                    int threads, SkippedRows& skipped) {
  Predictions predictions;
  AnalyzerOptions options{.still_pictures = !as_video};
  for (const ActionUnit& unit : model->action_units()) {
    if (!manifest.units.contains(unit.number)) continue;
    options.action_units.push_back(unit.number);
    predictions[unit.number].resize(manifest.rows.size());
  }
  if (predictions.empty()) throw Error("the manifest labels none of the model's AUs");

  const std::vector<std::vector<Recording>> streams = GroupIntoStreams(manifest, as_video);
  Progress progress("evaluating", static_cast<double>(manifest.rows.size()));
  ParallelFor(streams.size(), threads, [&](size_t i) {
    Analyzer analyzer(model, options);
    for (const Recording& recording : streams[i]) {
      ReadRecording(manifest, recording, skipped,
                    [&](const Frame& frame, std::span<const int> rows) {
                      if (rows.empty() && !as_video) return;
                      const std::vector<FaceResult> faces = analyzer.Analyze(frame);
                      for (const int row : rows)
                        Record(analyzer, faces, manifest, row, predictions, skipped);
                      progress.Advance(static_cast<double>(rows.size()));
                    });
    }
  });
  return predictions;
}

}  // namespace mien

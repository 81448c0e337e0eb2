// The cost of each stage of a frame, on a 640x480 picture with one face.

#include <benchmark/benchmark.h>

#include <opencv2/core.hpp>

#include "core/analysis/analyzer.h"
#include "core/media/jpeg.h"
#include "core/media/picture.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

struct StageInputs {
  StageInputs() {
    cv::setNumThreads(0);
    FaceTracker(model.faces(), {}).Update(picture, 0, [this](const Sighting& face) {
      shape = face.fit.shape;
    });
    TrackFace(landmarks, picture, shape, aligned);
  }

  const Model& model = *DefaultModel();
  const LandmarkModel& landmarks = model.faces().landmarks;
  cv::Mat1b picture = Scene({{}});
  std::string jpeg = EncodeJpeg(picture, 85);
  Shape shape;
  AlignedFace aligned;
  Analyzer analyzer{DefaultModel(), {}};
  int64_t time_us = 0;
};

void Stage(benchmark::State& state, void (*run)(StageInputs&)) {
  StageInputs inputs;
  while (state.KeepRunning()) run(inputs);
}

BENCHMARK_CAPTURE(Stage, read_model, [](StageInputs&) { Model::Read(DefaultBundlePath()); });
BENCHMARK_CAPTURE(Stage, decode_jpeg, [](StageInputs& in) { DecodePicture(in.jpeg); });
BENCHMARK_CAPTURE(Stage, search_whole_frame, [](StageInputs& in) {
  FaceSearch(in.model.faces().detector, 0).Search(in.picture, 0, {});
});
BENCHMARK_CAPTURE(Stage, acquire_face, [](StageInputs& in) {
  AcquireFace(in.landmarks, in.picture, in.shape, in.aligned);
});
BENCHMARK_CAPTURE(Stage, track_face, [](StageInputs& in) {
  TrackFace(in.landmarks, in.picture, in.shape, in.aligned);
});
BENCHMARK_CAPTURE(Stage, sift_gradients,
                  [](StageInputs& in) { in.aligned.sift.Compute(in.aligned.crop); });
BENCHMARK_CAPTURE(Stage, features_and_scores,
                  [](StageInputs& in) { in.model.LogOdds(in.aligned); });
BENCHMARK_CAPTURE(Stage, whole_frame,
                  [](StageInputs& in) { in.analyzer.Analyze({in.picture, in.time_us += 33'333}); });

}  // namespace
}  // namespace mien

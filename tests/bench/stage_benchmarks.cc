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
    fit = FaceTracker(faces, {}).Update({picture}, 0).at(0).fit;
  }

  const Model& model = *DefaultModel();
  const FaceModel& faces = model.faces();
  cv::Mat1b picture = Scene({{}});
  std::string jpeg = EncodeJpeg(picture, 85);
  FaceFit fit;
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
  FaceSearch(in.faces, in.picture.size(), LeastFacePixels(in.picture.size(), 0))
      .Search(in.picture, 0, {});
});
BENCHMARK_CAPTURE(Stage, face_network, [](StageInputs& in) {
  in.faces.network.Fit(in.picture, in.fit.image_from_face, 1, in.faces.rules);
});
BENCHMARK_CAPTURE(Stage, features_and_scores,
                  [](StageInputs& in) { in.model.LogOdds(in.picture, in.fit); });
BENCHMARK_CAPTURE(Stage, whole_frame,
                  [](StageInputs& in) { in.analyzer.Analyze({in.picture, in.time_us += 33'333}); });

}  // namespace
}  // namespace mien

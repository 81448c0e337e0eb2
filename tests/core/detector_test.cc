// The detector has dlib's weights and its own kernels, so dlib is its reference.

#include <dlib/image_processing/object_detector.h>
#include <dlib/image_processing/scan_fhog_pyramid.h>
#include <dlib/opencv/cv_image.h>

#include <sstream>

#include "tests/support/cpu_targets.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

class Detector : public OnEachCpuTarget {
 protected:
  using Scores = std::multimap<std::array<int64_t, 3>, double>;

  // Of each window over `least`, by its box.
  Scores DlibScores(const cv::Mat1b& image, double least) const {
    dlib::object_detector<dlib::scan_fhog_pyramid<dlib::pyramid_down<6>>> reference;
    std::istringstream stream(detector_.serialized());
    deserialize(reference, stream);
    decltype(reference)::image_scanner_type scanner;
    scanner.copy_configuration(reference.get_scanner());
    scanner.set_max_pyramid_levels(1);
    scanner.load(dlib::cv_image<uint8_t>(image));
    Scores scores;
    for (size_t i = 0; i < reference.num_detectors(); ++i) {
      const double threshold = reference.get_w(i)(scanner.get_num_dimensions());
      std::vector<std::pair<double, dlib::rectangle>> hits;
      scanner.detect(reference.get_w(i), hits, threshold + least);
      for (const auto& [score, box] : hits) {
        scores.insert({{box.left(), box.top(), box.right() + 1}, score - threshold});
      }
    }
    return scores;
  }

  Scores OwnScores(const cv::Mat1b& image, float least) const {
    std::vector<Detection> found;
    detector_.Scan(image, {{}, cv::Size2f(image.size())}, 60, found, least);
    Scores scores;
    for (const auto& [box, score] : found) {
      scores.insert({{std::lround(box.x), std::lround(box.y), std::lround(box.br().x)}, score});
    }
    return scores;
  }

  const FaceDetector& detector_ = DefaultModel()->faces().detector;
};

INSTANTIATE_TEST_SUITE_P(Kernels, Detector, Detector::Targets(), Detector::NameOf);

TEST_P(Detector, GivesDlibsBoxAndScoreForEveryWindow) {
  const cv::Mat1b scene = Scene({{.centre = {60, 60}, .width = 64},
                                 {.sitter = Sitter::kHopper, .centre = {170, 110}, .width = 70}},
                                {240, 180});
  for (const cv::Rect part :
       {cv::Rect(0, 0, 240, 180), {30, 35, 48, 48}, {41, 3, 163, 125}, {130, 70, 76, 99}}) {
    const Scores ours = OwnScores(scene(part), -100);
    const Scores theirs = DlibScores(scene(part), -100);
    ASSERT_EQ(ours.size(), theirs.size());
    ASSERT_FALSE(ours.empty());
    for (auto own = ours.begin(), their = theirs.begin(); own != ours.end(); ++own, ++their) {
      ASSERT_EQ(own->first, their->first);
      ASSERT_NEAR(own->second, their->second, 1e-3) << part;
    }
  }
}

}  // namespace
}  // namespace mien

#include <gmock/gmock.h>

#include <opencv2/core.hpp>

#include "core/analysis/analyzer.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

int BlinkFrames(const std::vector<float>& openings, int64_t frame_us = 33'333) {
  BlinkDetector detector;
  int frames = 0;
  int64_t time_us = 0;
  for (const float opening : openings)
    frames += static_cast<int>(detector.Update(time_us += frame_us, opening));
  return frames;
}

TEST(Blinks, AreQuickAndNearlyFullClosures) {
  EXPECT_EQ(BlinkFrames({0.3F, 0.3F, 0.2F, 0.06F, 0.08F, 0.17F, 0.26F, 0.3F}), 3);
  EXPECT_EQ(BlinkFrames({0.3F, 0.06F, 0.3F}, 100'000), 1);
}

TEST(Blinks, AreNotLookingDownOrEyesThatStayShut) {
  EXPECT_EQ(BlinkFrames({0.3F, 0.3F, 0.17F, 0.17F, 0.17F, 0.3F}), 0);
  EXPECT_EQ(BlinkFrames({0.3F, 0.26F, 0.22F, 0.18F, 0.14F, 0.11F, 0.1F}), 0);
  std::vector<float> asleep(90, 0.05F);
  asleep[0] = 0.3F;
  EXPECT_LE(BlinkFrames(asleep), 16);
}

float SmileOf(Analyzer& analyzer, const cv::Mat1b& picture, int64_t time_us = 0) {
  return analyzer.Analyze({picture, time_us}).at(0).action_units.at(0).probability;
}

TEST(Analyzer, TellsASmileFromNone) {
  Analyzer analyzer(DefaultModel(), {.action_units = {12}, .still_pictures = true});
  EXPECT_GT(SmileOf(analyzer, Scene({{}})), 0.9);
  EXPECT_LT(SmileOf(analyzer, Scene({{Sitter::kHopper}})), 0.4);
}

TEST(Analyzer, ABaselineMakesThatFaceReadAsResting) {
  Analyzer plain(DefaultModel(), {.action_units = {12}});
  Analyzer calibrated(DefaultModel(),
                      {.action_units = {12}, .baselines = {{{12, SmileOf(plain, Scene({{}}))}}}});
  EXPECT_LT(SmileOf(calibrated, Scene({{}})), 0.2);
}

TEST(Analyzer, AnAbsentUnitIsAnError) {
  EXPECT_THAT(FailureOf([] { Analyzer(DefaultModel(), {.action_units = {23}}); }),
              testing::HasSubstr("no AU23"));
}

TEST(Analyzer, SmoothingSteadiesAStillFaceWithSensorNoise) {
  const cv::Mat1f still = Scene({{Sitter::kHopper}});
  std::array<double, 2> movement{};
  int flips = 0;
  int flags = 0;
  for (const bool smoothing : {false, true}) {
    Analyzer analyzer(DefaultModel(), {.smoothing = smoothing});
    cv::RNG rng(1);
    std::vector<ActionUnitResult> before;
    for (int64_t frame = 0; frame < 150; ++frame) {
      cv::Mat1f noise(still.size());
      rng.fill(noise, cv::RNG::NORMAL, 0, 4);
      const std::vector<ActionUnitResult> now =
          analyzer.Analyze({cv::Mat1b(cv::Mat1f(still + noise)), frame * 33'333})
              .at(0)
              .action_units;
      for (size_t i = 0; i < before.size(); ++i) {
        movement[smoothing ? 1 : 0] += std::abs(now[i].probability - before[i].probability);
        flips += static_cast<int>(smoothing && now[i].present != before[i].present);
        flags += static_cast<int>(smoothing);
      }
      before = now;
    }
  }
  EXPECT_LT(movement[1], movement[0] / 2);
  EXPECT_LT(flips, 0.005 * flags);
}

}  // namespace
}  // namespace mien

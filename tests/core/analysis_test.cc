#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "core/analysis/analyzer.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

// A letter for each frame: ? unknown, . no blink, or the blink's intensity.
std::string Blinks(const std::vector<float>& gaps, int64_t frame_us = 33'333) {
  BlinkDetector detector;
  std::string seen;
  int64_t time_us = 0;
  for (const float gap : gaps) {
    const std::optional<Blink> blink = detector.Update(time_us += frame_us, gap, Rules());
    if (!blink) {
      seen += '?';
    } else {
      seen += blink->present ? std::to_string(std::lround(blink->intensity)) : ".";
    }
  }
  return seen;
}

TEST(Blinks, AreQuickClosures) {
  EXPECT_EQ(Blinks({0.3F, 0.3F, 0.22F, 0.02F, 0.05F, 0.17F, 0.26F, 0.3F}), "?..542..");
  EXPECT_EQ(Blinks({0.3F, 0.05F, 0.3F}, 100'000), "?4.");
}

TEST(Blinks, ThatAreIncompleteCountOnceTheLidsRise) {
  EXPECT_EQ(Blinks({0.3F, 0.3F, 0.17F, 0.11F, 0.13F, 0.25F, 0.3F}), "?....3.");
}

TEST(Blinks, AreNotLookingDownOrEyesThatStayShut) {
  std::vector<float> glance(40, 0.3F);
  std::fill_n(glance.begin() + 3, 30, 0.13F);
  EXPECT_EQ(Blinks(glance), "?" + std::string(39, '.'));
  std::vector<float> asleep(90, 0.02F);
  asleep[0] = 0.3F;
  EXPECT_EQ(Blinks(asleep).find_first_not_of('.', 17), std::string::npos);
}

TEST(Blinks, AreUnknownBetweenFramesThatAreFarApart) {
  EXPECT_EQ(Blinks({0.3F, 0.3F, 0.02F, 0.3F}, 200'000), "????");
}

float SmileOf(Analyzer& analyzer, const cv::Mat1b& picture, int64_t time_us = 0) {
  return analyzer.Analyze({picture, time_us}).at(0).action_units.at(0).probability;
}

TEST(Analyzer, TellsASmileFromNone) {
  Analyzer analyzer(DefaultModel(), {.action_units = {12}, .still_pictures = true});
  EXPECT_GT(SmileOf(analyzer, Scene({{}})), 0.9);
  EXPECT_LT(SmileOf(analyzer, Scene({{Sitter::kHopper}})), 0.4);
}

TEST(Analyzer, ABaselineClearsTheRestingFaceAndSparesRealActions) {
  const auto smile_over = [](float baseline) {
    Analyzer analyzer(DefaultModel(), {.action_units = {12}, .baselines = {{{12, baseline}}}});
    return SmileOf(analyzer, Scene({{}}));
  };
  Analyzer plain(DefaultModel(), {.action_units = {12}});
  const float smile = SmileOf(plain, Scene({{}}));
  EXPECT_LT(smile_over(smile), 0.33);
  EXPECT_GT(smile_over(0.4F), 0.75);
  EXPECT_EQ(smile_over(1e-6F), smile);
}

// The AUs of the one face that are left empty.
std::vector<int> HiddenUnits(const cv::Mat1b& picture) {
  Analyzer analyzer(DefaultModel(), {.action_units = {4, 7, 9, 12, 43}});
  const FaceResult face = analyzer.Analyze({picture}).at(0);
  EXPECT_EQ(face.gaze.has_value(), !face.eyes_hidden);
  std::vector<int> hidden;
  for (size_t i = 0; i < analyzer.action_units().size(); ++i) {
    if (face.action_units.at(i).hidden) hidden.push_back(analyzer.action_units()[i]->number);
  }
  return hidden;
}

TEST(Analyzer, JudgesOnlyThePartsThatCanBeSeen) {
  EXPECT_THAT(HiddenUnits(Scene({{}})), testing::IsEmpty());
  cv::Mat1b cup = Scene({{}});
  cv::ellipse(cup, {{320, 272}, {84, 56}, 5}, 200, cv::FILLED);
  EXPECT_THAT(HiddenUnits(cup), testing::ElementsAre(12));
  EXPECT_THAT(HiddenUnits(Scene({{}}).rowRange(0, 246)), testing::ElementsAre(12));
  cv::Mat1b glasses = Scene({{}});
  for (const cv::Point2f lens : {cv::Point2f(292, 200), cv::Point2f(349, 203)})
    cv::ellipse(glasses, {lens, {48, 28}, 3}, 15, cv::FILLED);
  EXPECT_THAT(HiddenUnits(glasses), testing::IsSupersetOf({7, 43}));
  EXPECT_THAT(HiddenUnits(glasses), testing::Not(testing::Contains(testing::AnyOf(9, 12))));
}

TEST(Analyzer, SaysWhyItFoundNoFace) {
  const auto overlooked = [](const cv::Mat1b& picture, int min_face_pixels) {
    Analyzer analyzer(DefaultModel(), {.tracking = {.min_face_pixels = min_face_pixels}});
    EXPECT_THAT(analyzer.Analyze({picture}), testing::IsEmpty());
    return analyzer.overlooked();
  };
  EXPECT_NEAR(overlooked(Scene({{.width = 24}}), 0).face_pixels, 24, 4);
  EXPECT_NEAR(overlooked(Scene({{.width = 50}}), 200).face_pixels, 50, 6);
  for (const int degrees : {90, 180, 270})
    EXPECT_EQ(overlooked(Scene({{.roll_deg = static_cast<float>(-degrees)}}), 0).turn_deg, degrees);
  const Overlooked nothing = overlooked(Scene({}), 0);
  EXPECT_EQ(nothing.face_pixels + nothing.turn_deg, 0);
}

TEST(Analyzer, SaysSoIfTheOnlyFaceLiesOnItsSide) {
  Analyzer analyzer(DefaultModel(), {});
  for (int degrees = 0; degrees <= 90; degrees += 5) {
    const cv::Mat1b picture = Scene({{.roll_deg = static_cast<float>(degrees)}});
    ASSERT_EQ(analyzer.Analyze({picture, int64_t{degrees} * 10'000}).size(), 1);
    if (degrees <= 45) {
      EXPECT_EQ(analyzer.overlooked().turn_deg, 0);
    }
  }
  EXPECT_EQ(analyzer.overlooked().turn_deg, 270);
}

TEST(Analyzer, AReducedFrameGivesThePicturesCoordinates) {
  const cv::Mat1b picture = Scene({{.centre = {900, 500}, .width = 300}}, {1280, 960});
  Frame reduced{.reduction = 2, .unreduced_size = picture.size()};
  cv::resize(picture, reduced.pixels, {}, 0.5, 0.5, cv::INTER_AREA);
  const AnalyzerOptions options{.tracking = {.regions = {{800, 400, 200, 200}}}};
  const Shape whole = Analyzer(DefaultModel(), options).Analyze({picture}).at(0).landmarks;
  const Shape coarse = Analyzer(DefaultModel(), options).Analyze(reduced).at(0).landmarks;
  EXPECT_LT(cv::norm(Centroid(whole) - Centroid(coarse)), 1.5);
}

TEST(Analyzer, GazeTurnsWithTheMirror) {
  const cv::Mat1b picture = Scene({{.roll_deg = 20}});
  cv::Mat1b mirrored;
  cv::flip(picture, mirrored, 1);
  const auto gaze_in = [](const cv::Mat1b& pixels) {
    return Analyzer(DefaultModel(), {}).Analyze({pixels}).at(0).gaze.value_or(Gaze{90, 90});
  };
  // She looks into the lens.
  EXPECT_LT(std::hypot(gaze_in(picture).yaw_deg, gaze_in(picture).pitch_deg), 10);
  EXPECT_NEAR(gaze_in(picture).yaw_deg, -gaze_in(mirrored).yaw_deg, 4);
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

#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "tests/support/scenes.h"

namespace mien {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

class Tracker : public testing::Test {
 protected:
  // Shows the picture for some frames at 30 a second, and returns the last one's faces by id.
  std::map<int, FaceFit> Show(const cv::Mat1b& picture, int frames = 1) {
    std::map<int, FaceFit> faces;
    for (int i = 0; i < frames; ++i) {
      faces.clear();
      tracker_.Update(picture, time_us_ += 33'333,
                      [&](const Sighting& face) { faces[face.id] = face.fit; });
    }
    return faces;
  }

  FaceTracker tracker_{DefaultModel()->faces(), {}};
  int64_t time_us_ = 0;
};

TEST_F(Tracker, FindsAFaceOfSixtyPixels) {
  const std::map<int, FaceFit> faces = Show(Scene({{.centre = {100, 400}, .width = 60}}));
  ASSERT_THAT(faces, ElementsAre(Key(0)));
  EXPECT_LT(cv::norm(Centre(faces.at(0).box) - cv::Point2f(100, 400)), 5);
}

TEST_F(Tracker, ReportsANewcomerWithinHalfASecond) {
  const Placing first{.centre = {160, 240}};
  Show(Scene({first}), 31);
  EXPECT_THAT(Show(Scene({first, {Sitter::kHopper, {480, 240}, 90}}), 15),
              ElementsAre(Key(0), Key(1)));
}

TEST_F(Tracker, HoldsThroughFortyFiveDegreesOfRoll) {
  for (int degrees = 0; degrees <= 45; degrees += 3) {
    const std::map<int, FaceFit> faces = Show(Scene({{.roll_deg = static_cast<float>(degrees)}}));
    ASSERT_THAT(faces, ElementsAre(Key(0)));
    EXPECT_TRUE(faces.at(0).can_be_judged());
    EXPECT_NEAR(faces.at(0).roll_deg, degrees + 3, 3);
  }
}

TEST_F(Tracker, IdsDoNotSwapWhenPeopleChangePlaces) {
  for (int step = 0; step <= 60; ++step) {
    const cv::Point2f arm =
        130 * cv::Point2d(std::cos(step * CV_PI / 60), std::sin(step * CV_PI / 60));
    const cv::Point2f middle(320, 240);
    const std::map<int, FaceFit> faces =
        Show(Scene({{.centre = middle + arm}, {Sitter::kHopper, middle - arm, 90}}));
    ASSERT_THAT(faces, ElementsAre(Key(0), Key(1)));
    EXPECT_LT(cv::norm(Centre(faces.at(0).box) - middle - arm), 15);
  }
}

TEST_F(Tracker, AFaceIsGoneBehindAHandAndComesBackWithItsId) {
  Show(Scene({{}}), 5);
  cv::Mat1b covered = Scene({{}});
  cv::ellipse(covered, {{320, 240}, {150, 190}, 10}, 170, cv::FILLED);
  EXPECT_THAT(Show(covered, 3), IsEmpty());
  Show(covered, 90);
  EXPECT_THAT(Show(Scene({{.centre = {335, 230}}}), 15), ElementsAre(Key(0)));
}

TEST_F(Tracker, ACutToAnotherPersonGivesANewId) {
  Show(Scene({{}}), 5);
  EXPECT_THAT(Show(Scene({{Sitter::kHopper}})), ElementsAre(Key(1)));
  EXPECT_THAT(Show(Scene({{}})), ElementsAre(Key(0)));
}

TEST_F(Tracker, AFaceThatIsTooDarkIsNotJudged) {
  Show(Scene({{}}));
  for (const auto& [id, fit] : Show(Scene({{}}) / 25)) EXPECT_FALSE(fit.can_be_judged());
  EXPECT_TRUE(Show(Scene({{}}) / 3, 15).at(0).can_be_judged());
}

}  // namespace
}  // namespace mien

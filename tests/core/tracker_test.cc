#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "core/face/tracker.h"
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
      for (const Sighting& face : tracker_->Update({picture}, time_us_ += 33'333))
        faces[face.id] = face.fit;
    }
    return faces;
  }

  void Restart(TrackerOptions options) {
    tracker_ = std::make_unique<FaceTracker>(DefaultModel()->faces(), std::move(options));
  }

  std::unique_ptr<FaceTracker> tracker_ =
      std::make_unique<FaceTracker>(DefaultModel()->faces(), TrackerOptions());
  int64_t time_us_ = 0;
};

TEST_F(Tracker, FindsAFaceOfAnySizeRollAndBrightness) {
  for (const float width : {57.0F, 83.0F, 120.0F, 175.0F, 250.0F, 360.0F}) {
    for (const float roll : {-45.0F, 0.0F, 45.0F}) {
      for (const int dimming : {1, 5}) {
        Restart({});
        const std::map<int, FaceFit> faces =
            Show(Scene({{.width = width, .roll_deg = roll}}) / dimming);
        ASSERT_THAT(faces, ElementsAre(Key(0))) << width << " " << roll << " " << dimming;
        EXPECT_LT(cv::norm(Centre(faces.at(0).box) - cv::Point2f(320, 240)), width / 7);
        EXPECT_TRUE(faces.at(0).can_be_judged());
      }
    }
  }
}

TEST_F(Tracker, TheLeastFaceFollowsThePicture) {
  EXPECT_EQ(Show(Scene({{.width = 40}})).size(), 1);
  Restart({});
  EXPECT_EQ(Show(Scene({{.centre = {24, 24}, .width = 40}}, {48, 48})).size(), 1);
  Restart({});
  EXPECT_EQ(Show(Scene({{.centre = {60, 70}, .width = 28}}, {176, 144})).size(), 1);
  std::vector<Placing> gallery;
  for (const float y : {72.0F, 216.0F, 360.0F, 504.0F, 648.0F}) {
    for (const float x : {128.0F, 384.0F, 640.0F, 896.0F, 1152.0F})
      gallery.push_back({.centre = {x, y}, .width = 44});
  }
  Restart({});
  EXPECT_EQ(Show(Scene(gallery, {1280, 720})).size(), 25);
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

TEST_F(Tracker, AFadeToAnotherPersonGivesANewId) {
  const cv::Mat1b first = Scene({{}});
  const cv::Mat1b second = Scene({{Sitter::kHopper}});
  Show(first, 15);
  for (int step = 0; step < 30; ++step) Show(first * (1 - step / 30.0) + second * (step / 30.0));
  EXPECT_THAT(Show(second, 15), ElementsAre(Key(testing::Gt(0))));
}

TEST_F(Tracker, IdsAndRegionsOutlastAChangeOfResolution) {
  Restart({.regions = {{400, 200, 200, 200}}});
  const cv::Mat1b large = Scene({{.centre = {480, 300}}});
  cv::Mat1b small;
  cv::resize(large, small, {}, 0.5, 0.5, cv::INTER_AREA);
  for (const cv::Mat1b& picture : {large, small, large})
    EXPECT_THAT(Show(picture), ElementsAre(Key(0)));
}

TEST_F(Tracker, AClearlyLargerFaceTakesOverAndAStillOneIsFoundOnceThereIsRoom) {
  Restart({.max_faces = 1});
  const Placing portrait{Sitter::kHopper, {520, 120}, 70};
  EXPECT_THAT(Show(Scene({portrait}), 5), ElementsAre(Key(0)));
  EXPECT_THAT(Show(Scene({portrait, {.centre = {200, 280}, .width = 76}}), 30),
              ElementsAre(Key(0)));
  EXPECT_THAT(Show(Scene({portrait, {.centre = {200, 280}}}), 30), ElementsAre(Key(1)));
  EXPECT_THAT(Show(Scene({portrait}), 15), ElementsAre(Key(0)));
}

TEST_F(Tracker, AFaceThatIsTooDarkIsNotJudged) {
  Show(Scene({{}}));
  for (const auto& [id, fit] : Show(Scene({{}}) / 50)) EXPECT_FALSE(fit.can_be_judged());
  EXPECT_TRUE(Show(Scene({{}}) / 3, 15).at(0).can_be_judged());
}

}  // namespace
}  // namespace mien

#include "core/session/episodes.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "common/tables/episode_columns.h"
#include "common/tables/result_rows.h"
#include "common/tables/typed_table.h"
#include "core/session/resting_faces.h"

namespace mien {
namespace {

// AUs 6 and 12, and blinks.
v1::ModelInfo SmileModel() {
  v1::ModelInfo model;
  for (const int number : {6, 12}) model.add_action_units()->set_number(number);
  model.set_blinks(true);
  return model;
}

// `states` has a letter for AU6, AU12 and the blink: 1 present, 0 absent, h not judged.
v1::FrameResult FrameAt(double seconds, std::string_view states) {
  v1::FrameResult result;
  result.set_timestamp_us(std::llround(1e6 * seconds));
  v1::Face& face = *result.add_faces();
  face.set_success(true);
  for (const int i : {0, 1}) {
    v1::ActionUnitResult& unit = *face.add_action_units();
    unit.set_number(i == 0 ? 6 : 12);
    unit.set_hidden(states[i] == 'h');
    if (unit.hidden()) continue;
    unit.set_present(states[i] == '1');
    unit.set_probability(unit.present() ? 0.75F + 0.125F * static_cast<float>(i) : 0.25F);
    unit.set_intensity(unit.present() ? 2 : 0);
  }
  if (states[2] != 'h') face.set_blink(states[2] == '1');
  return result;
}

struct Followed {
  Episodes episodes;
  std::vector<UnitTotals> totals;

  std::string Events() const {
    std::string text;
    for (const v1::Episode& episode : episodes)
      AppendCsvRow(EventColumns(), EventRow("a", episode), text);
    return text;
  }
  std::string Summary() const {
    std::string text;
    for (const SummaryRow& row : SummaryRows("a", totals))
      AppendCsvRow(SummaryColumns(), row, text);
    return text;
  }
};

Followed FollowAll(const std::vector<v1::FrameResult>& results, const v1::StreamConfig& config = {},
                   std::optional<int64_t> end_us = {}) {
  EpisodeTracker tracker(SmileModel(), config, EpisodeTracker::Keep::kTotals);
  Followed followed;
  for (const v1::FrameResult& result : results) tracker.Add(result, followed.episodes);
  tracker.Finish(end_us, followed.episodes);
  followed.totals = tracker.Totals();
  return followed;
}

TEST(EpisodeTracker, LeavesOutWhatWasNotJudged) {
  v1::StreamConfig config;
  v1::Combination& smile = *config.add_combinations();
  smile.add_action_units(12);
  smile.add_action_units(6);
  const Followed followed = FollowAll(
      {FrameAt(0, "01h"), FrameAt(1, "11h"), FrameAt(2, "1hh"), FrameAt(3, "00h")}, config);
  EXPECT_EQ(followed.Events(),
            "a,0,,AU12,face 0 AU12,0.000,0.000,2.000,0.875,2.00\n"
            "a,0,,AU06+AU12,face 0 AU06+AU12,1.000,1.000,2.000,0.750,2.00\n"
            "a,0,,AU06,face 0 AU06,1.000,1.000,3.000,0.750,2.00\n");
  EXPECT_EQ(followed.Summary(),
            "a,0,,AU06,4,4.000,0.5000,1.000,1,15.00\n"
            "a,0,,AU12,3,3.000,0.6667,1.333,1,20.00\n"
            "a,0,,AU45,0,0.000,,,,\n"
            "a,0,,AU06+AU12,3,3.000,0.3333,0.667,1,20.00\n");
}

TEST(EpisodeTracker, TellsASlowStreamFromABreak) {
  const auto seconds = [](const std::vector<double>& times) {
    std::vector<v1::FrameResult> results(times.size());
    std::ranges::transform(times, results.begin(), [](double at) { return FrameAt(at, "110"); });
    return FollowAll(results).totals[0].seconds;
  };
  EXPECT_DOUBLE_EQ(seconds({0, 30, 60}), 90);
  EXPECT_DOUBLE_EQ(seconds({0, 1, 61, 62}), 4);
}

RC_GTEST_PROP(EpisodeTracker, NoEpisodeEndsBeforeItBegins, (const std::vector<int64_t>& times)) {
  std::vector<v1::FrameResult> results;
  for (const int64_t time : times)
    results.emplace_back(FrameAt(0, time % 3 == 0 ? "000" : "111")).set_timestamp_us(time);
  const Followed followed = FollowAll(results);
  for (const v1::Episode& episode : followed.episodes) {
    RC_ASSERT(episode.onset_us() <= episode.peak_us());
    RC_ASSERT(episode.peak_us() <= episode.offset_us());
  }
}

TEST(RestingFaceMeter, TakesTheMedianOfWhatWasSeen) {
  RestingFaceMeter meter;
  for (int i = 0; i < 50'000; ++i) meter.Add(FrameAt(i, i < 20'000 ? "0h0" : "1h0"));
  const v1::RestingFace face = meter.Measure("");
  ASSERT_EQ(face.baseline_size(), 1);
  EXPECT_EQ(face.baseline(0).probability(), 0.75F);
  EXPECT_FALSE(meter.Measure("guest").error().empty());
}

TEST(ResultColumns, AHiddenUnitIsEmptyInEveryFormat) {
  const Layout layout{SmileModel()};
  const v1::FrameResult result = FrameAt(1, "1hh");
  std::string csv;
  ResultText(layout).Append({"a"}, result, csv);
  EXPECT_TRUE(ResultText(layout).header().ends_with(
      ",AU06_p,AU12_p,AU06_c,AU12_c,AU45_c,AU06_r,AU12_r,AU45_r,gaze_yaw_deg,gaze_pitch_deg\n"));
  EXPECT_TRUE(csv.ends_with(",0.75000,,1,,,2.00,,,,\n")) << csv;

  std::string json;
  ResultText(layout, ResultText::Format::kJsonLines).Append({"a"}, result, json);
  EXPECT_NE(json.find(R"({"AU06_c":1,"AU06_p":0.75,"AU06_r":2.0,"box":[0.0,)"), json.npos) << json;

  const ResultColumns columns = ColumnsOf(layout);
  TypedTable table = EmptyTableOf(columns);
  ForEachRow({"a"}, result, [&](const ResultRow& row) { AppendTypedRow(columns, row, table); });
  EXPECT_TRUE(std::isnan(std::ranges::find(table, "AU12_c", &TypedColumn::name)->numbers.at(0)));
  EXPECT_EQ(table[0].labels.at(table[0].codes.at(0)), "a");
}

TEST(ResultColumns, OpenFaceHasItsOwnSigns) {
  v1::FrameResult result = FrameAt(0, "110");
  result.set_width(640);
  result.set_height(480);
  v1::Face& face = *result.mutable_faces(0);
  for (int i = 0; i < 68; ++i) {
    face.add_landmarks(320 + (i == 45 ? 45.0F : 0) - (i == 36 ? 45.0F : 0));
    face.add_landmarks(240 + (i == 33 ? 50.0F : 0) - (i == 27 ? 50.0F : 0));
  }
  const ResultColumns columns = ColumnsOf({.model = SmileModel(), .openface = true});
  const auto cell = [&](const char* name) {
    return std::ranges::find(columns, name, &ResultColumn::name)
        ->read({"a", "", result, "", &face});
  };
  // Mien's are positive to the picture's right, upward and clockwise.
  face.set_yaw_deg(10);
  EXPECT_NEAR(cell("pose_Ry").number, -0.175, 1e-3);
  face.set_yaw_deg(0);
  face.set_pitch_deg(10);
  EXPECT_NEAR(cell("pose_Rx").number, -0.175, 1e-3);
  // A head on its side that looks up looks to the picture's right.
  face.set_roll_deg(90);
  EXPECT_NEAR(cell("pose_Rz").number, 1.571, 1e-3);
  EXPECT_NEAR(cell("pose_Ry").number, -0.175, 1e-3);
  EXPECT_TRUE(cell("gaze_angle_x").empty());
  face.mutable_gaze()->set_yaw_deg(20);
  face.mutable_gaze()->set_pitch_deg(5);
  EXPECT_NEAR(cell("gaze_angle_x").number, 0.349, 1e-3);
  EXPECT_NEAR(cell("gaze_angle_y").number, -0.093, 1e-3);
  EXPECT_LT(cell("gaze_0_z").number, -0.9);
  EXPECT_NEAR(cell("pose_Tz").number, 500, 25);
  EXPECT_TRUE(cell("AU23_c").empty());
}

}  // namespace
}  // namespace mien

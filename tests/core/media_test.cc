#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "core/base/error.h"
#include "core/media/frame_selection.h"
#include "core/media/jpeg.h"
#include "core/media/picture.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

using testing::HasSubstr;

TEST(Picture, OneThatIsCutAnywhereIsRefused) {
  for (const char* file : {kAstronautFile, kHopperFile}) {
    const std::string whole = ReadFile(file);
    EXPECT_EQ(DecodePicture(whole).pixels.cols, 512);
    EXPECT_TRUE(rc::check([&] {
      const size_t kept = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, whole.size() - 16));
      RC_ASSERT_THROWS_AS(DecodePicture(whole.substr(0, kept)), Error);
    }));
  }
}

TEST(Picture, AbsurdDimensionsAreRefusedBeforeDecoding) {
  std::string jpeg = EncodeJpeg(Scene({}, {16, 16}), 90);
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xF0\x01\xF0\x01");
  bool admitted = false;
  EXPECT_THROW(DecodePicture(jpeg, {.admit = [&](int64_t) { admitted = true; }}), LimitError);
  EXPECT_FALSE(admitted);
}

TEST(Picture, RawPixelsMustMatchTheirSize) {
  const std::string bytes(60, 'a');
  EXPECT_EQ(WrapRawPicture({RawFormat::kBgr, 4, 4, 16, bytes}).pixels.size(), cv::Size(4, 4));
  EXPECT_THAT(FailureOf([&] { WrapRawPicture({RawFormat::kGrey, 4, 4, 0, bytes}); }),
              HasSubstr("has 60"));
  EXPECT_THAT(FailureOf([&] { WrapRawPicture({RawFormat::kRgb, 4, 4, 11, bytes}); }),
              HasSubstr("stride"));
  EXPECT_THAT(FailureOf([&] { WrapRawPicture({RawFormat::kGrey, 0, 4, 0, bytes}); }),
              HasSubstr("0x4"));
}

TEST(FrameSelector, TakesTheFirstFrameOfEachSlotDespiteRoundedTimes) {
  FrameSelector selector(200'000, 600'000, 15);
  std::vector<int> taken;
  for (int frame = 0; frame < 30; ++frame) {
    if (selector.Takes(int64_t{1000} * (frame * 1000 / 30))) taken.push_back(frame);
  }
  EXPECT_THAT(taken, testing::ElementsAre(6, 8, 10, 12, 14, 16));
}

}  // namespace
}  // namespace mien

#include "core/media/rising_times.h"

#include <gmock/gmock.h>

namespace mien {
namespace {

using testing::ElementsAre;

// Milliseconds, at 25 frames a second.
std::vector<int64_t> Mended(const std::vector<int64_t>& times, double longest_gap_seconds = 1e9) {
  RisingTimes rising({1, 1000});
  std::vector<int64_t> mended;
  for (const int64_t time : times) {
    Packet packet{.pts = time, .dts = time, .duration = 40};
    rising.Mend(packet, longest_gap_seconds);
    mended.push_back(packet.pts.value_or(-1));
  }
  return mended;
}

TEST(RisingTimes, GoOnAfterAStepBack) {
  EXPECT_THAT(Mended({5000, 5040, 0, 40, 1000}), ElementsAre(5000, 5040, 5080, 5120, 6080));
}

TEST(RisingTimes, KeepAGapUnlessItIsTooLong) {
  EXPECT_THAT(Mended({0, 4000, 64000, 64040}, 5), ElementsAre(0, 4000, 4040, 4080));
}

TEST(RisingTimes, OneWrongTimeShiftsNoOther) {
  EXPECT_THAT(Mended({5000, 5040, 0, 5120, 5160}), ElementsAre(5000, 5040, 5080, 5120, 5160));
}

TEST(RisingTimes, JitterDoesNotAddUp) {
  EXPECT_THAT(Mended({0, 80, 70, 120}), ElementsAre(0, 80, 70, 120));
}

}  // namespace
}  // namespace mien

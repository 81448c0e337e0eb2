#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "core/analysis/face_result.h"
#include "core/face/rules.h"

namespace mien {

// Tells blinks (AU45) from the gap between one face's lids, frame by frame.
//
// Lids that fall quickly and all but shut are a blink at once. Lids that fall only part of the way
// may be following a glance down, so they count from when they rise again, if that is soon. Eyes
// that stay shut are AU43, so a blink ends after half a second at most.
class BlinkDetector {
 public:
  // Nothing if the frame before is too long ago to show a blink. Time must not go back.
  std::optional<Blink> Update(int64_t time_us, float gap, const Rules& rules);

 private:
  struct Sample {
    int64_t time_us;
    float gap;
  };
  struct Fall {
    float Closure(float gap) const { return 1 - gap / open; }

    int64_t time_us;
    float open;
    float deepest;
    bool is_blink = false;
  };

  Blink FollowFall(Fall& fall, int64_t time_us, float gap, const Rules& rules);

  std::deque<Sample> recent_;
  std::optional<Fall> fall_;
};

}  // namespace mien

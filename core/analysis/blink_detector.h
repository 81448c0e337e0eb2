#pragma once

#include <cstdint>
#include <deque>
#include <optional>

namespace mien {

// Tells blinks (AU45) from one face's eyes, frame by frame.
//
// A blink starts when the lids fall quickly and nearly shut. Looking down lowers them only part of
// the way, and eyes that stay shut are AU43, so a blink ends after half a second at most.
class BlinkDetector {
 public:
  // `opening` is EyeOpening(). Time must not go back.
  bool Update(int64_t time_us, float opening);

 private:
  struct Sample {
    int64_t time_us;
    float opening;
  };

  std::deque<Sample> recent_;
  // When the blink began, and how open the eyes were before it.
  std::optional<Sample> onset_;
};

}  // namespace mien

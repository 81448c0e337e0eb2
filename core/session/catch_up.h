#pragma once

#include <cstddef>

namespace mien {

// Which inputs a live stream drops. Once behind, it skips to the one that is then the newest. A
// short wait, such as another stream's first frame causes, is made up without a loss.
class CatchUp {
 public:
  // Asked once for each input, when its turn comes. `newer` inputs wait behind it, in a queue that
  // has room for `capacity`.
  bool ShouldDrop(double waited_seconds, size_t newer, size_t capacity) {
    constexpr double kBehindSeconds = 0.1;
    if (left_to_drop_ > 0) return --left_to_drop_ > 0;
    if (waited_seconds > kBehindSeconds || 2 * newer >= capacity) left_to_drop_ = newer;
    return left_to_drop_ > 0;
  }

 private:
  size_t left_to_drop_ = 0;
};

}  // namespace mien

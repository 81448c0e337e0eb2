#pragma once

#include <bitset>
#include <cstdint>

namespace mien {

enum FacePart : uint8_t { kBrows, kEyes, kMouth, kFaceParts };

using FaceParts = std::bitset<kFaceParts>;

// Whether an AU cannot be judged while these parts are hidden.
inline bool Hides(FaceParts hidden, int action_unit) {
  if (action_unit <= 4) return hidden[kBrows];
  if (action_unit == 9) return hidden[kEyes] && hidden[kMouth];
  if (action_unit <= 7 || (action_unit >= 41 && action_unit <= 46) ||
      (action_unit >= 61 && action_unit <= 66)) {
    return hidden[kEyes];
  }
  // The higher numbers are the head's movements and a user's own codes.
  return action_unit <= 39 ? hidden[kMouth] : hidden.all();
}

}  // namespace mien

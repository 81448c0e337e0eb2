#pragma once

#include <cstdint>

#include "core/face/tracker.h"
#include "core/media/frame.h"

namespace mien {

// docs/deployment.md says what happens past each.
struct Limits {
  // An 8K frame of raw BGR fits.
  int message_bytes = 128 << 20;
  int64_t pixels = kDefaultMaxPixels;
  int faces = kDefaultMaxFaces;
  int inputs_in_flight = 64;
  int idle_seconds = 60;
  // Calls at once. As it stands, memory runs out first.
  int streams = 1'000'000;
  // Of the whole process.
  int64_t memory_bytes = 1 << 30;
};

// What the process takes before it has a model or a call: its code, and each thread's scratch.
inline int64_t IdleBytes(int workers) { return (int64_t{64} + int64_t{16} * workers) << 20; }

}  // namespace mien

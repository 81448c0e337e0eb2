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
  // For each worker: about what one core carries of 640x480 video.
  int streams = 32;
  // The sum over all streams of each one's largest frame, and of a pixel for each byte of its
  // largest message.
  int64_t total_pixels = 256'000'000;
};

}  // namespace mien

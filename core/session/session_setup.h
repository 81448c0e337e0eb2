#pragma once

#include <optional>

#include "core/face/tracker.h"
#include "core/media/frame.h"
#include "core/media/packet.h"
#include "mien/session.h"

namespace mien {

// What the program that runs a Session decides, and no remote client may.
struct SessionSetup {
  DecodeOptions decoding;
  int max_faces = kDefaultMaxFaces;
  // For decoding video. With more than one, the session may throw NeedsOneThread.
  int cores = 1;
  // In place of StreamConfig.video, for any codec that FFmpeg has.
  std::optional<VideoFormat> video;
};

}  // namespace mien

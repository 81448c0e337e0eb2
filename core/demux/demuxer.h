#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/base/files.h"
#include "core/demux/camera_options.h"
#include "core/media/packet.h"

namespace mien {

enum class SourceKind : uint8_t {
  kFile,
  // Standard input ("-") or a named pipe.
  kPipe,
  // A Video4Linux device, such as /dev/video0.
  kCamera,
  // rtsp or rtsps.
  kRtsp,
  // http, https, rtmp or rtmps.
  kNetwork,
};

// In MPEG streams, which may be joined at will, a longer leap in time is a joint and no gap.
inline constexpr double kLongestGapSeconds = 3600;

// By the file's extension.
bool IsPictureName(const Path& path);
bool IsVideoName(const Path& path);

// Reads the packets of a source's main video stream. Their times go on through joined recordings
// and steps of a camera's clock. One thread at a time.
class Demuxer {
 public:
  // `interrupted` is polled while a read waits; once it says so, the source ends.
  explicit Demuxer(const std::string& address, SourceKind kind = SourceKind::kFile,
                   std::function<bool()> interrupted = {}, const CameraOptions& camera = {});
  ~Demuxer();

  const VideoFormat& format() const;
  // The share of a file's bytes that has been read.
  double progress() const;
  // A file, a pipe or a download: it waits for its reader and has an end. Otherwise it is a camera.
  bool is_recording() const;
  // If not, times are made up by counting, and are wrong after a frame that cannot be decoded.
  bool has_times() const;

  // The packet's data lasts until the next call. Where a recording has lost packets, the next one
  // is a key frame with `frames_left_out`; the damage is thrown at the end, as is a cut. A camera
  // throws when its pictures stop.
  std::optional<Packet> Next();
  // For a caller that stops before the end: throws if frames were lost before this time.
  void CheckBefore(int64_t timestamp_us) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mien

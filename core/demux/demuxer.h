#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/base/files.h"
#include "core/media/packet.h"

namespace mien {

enum class SourceKind : uint8_t {
  kFile,
  // Standard input ("-") or a named pipe.
  kPipe,
  // A Video4Linux device, such as /dev/video0.
  kCamera,
  kRtsp,
};

// By the file's extension.
bool IsPictureName(const Path& path);
bool IsVideoName(const Path& path);

// Reads the packets of a source's main video stream. One thread at a time.
class Demuxer {
 public:
  // `interrupted` is polled while a read waits; once it says so, the source ends.
  explicit Demuxer(const std::string& address, SourceKind kind = SourceKind::kFile,
                   std::function<bool()> interrupted = {});
  ~Demuxer();

  const VideoFormat& format() const;
  // The share of a file's bytes that has been read.
  double progress() const;

  // The packet's data lasts until the next call. Throws where a file turns out to be cut short.
  std::optional<Packet> Next();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mien

#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include "core/base/files.h"
#include "core/demux/framing.h"

namespace mien {

// The bytes of a file, a pipe or an address, for a demuxer. Their framing is checked on the way.
class ByteSource {
 public:
  // "-" is standard input.
  ByteSource(const Path& path, AVIOInterruptCB interrupted);
  // Takes over an open connection.
  explicit ByteSource(AVIOContext* connection);
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ~ByteSource();

  AVIOContext* context() const { return context_; }
  // A pipe's is not known before its end.
  std::optional<int64_t> size() const { return size_; }

  void RuleOutTransportStream() { framing_.RuleOutTransportStream(); }
  // Checks what the demuxer has stepped over, up to `place`.
  const FramingReport& CheckUpTo(int64_t place);
  // Once the demuxer has found the end.
  const FramingReport& CheckAll();
  // From the start to the furthest byte that was read.
  int64_t reach() const { return reach_; }

 private:
  void MakeContext(bool seekable);
  int Read(uint8_t* bytes, int most);
  int ReadDescriptor(uint8_t* bytes, int most) const;
  int64_t Seek(int64_t offset, int whence);

  int descriptor_ = -1;
  AVIOInterruptCB interrupted_{};
  AVIOContext* connection_ = nullptr;
  AVIOContext* context_ = nullptr;
  std::optional<int64_t> size_;
  int64_t place_ = 0;
  int64_t reach_ = 0;
  FramingCheck framing_;
};

}  // namespace mien

#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libswscale/swscale.h>
}

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace mien {

struct FfmpegDeleter {
  void operator()(AVCodecContext* context) const { avcodec_free_context(&context); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* context) const { sws_freeContext(context); }
};

template <typename Type>
using FfmpegPointer = std::unique_ptr<Type, FfmpegDeleter>;

inline std::optional<int64_t> KnownTime(int64_t time) {
  return time == AV_NOPTS_VALUE ? std::nullopt : std::optional(time);
}

std::string FfmpegMessage(int code);

// Throws "<failure>: <FFmpeg's reason>" if `code` is negative.
void CheckFfmpeg(int code, const char* failure);

// FFmpeg logs to stderr by default, with addresses and their passwords. Mien reports errors itself.
void SilenceFfmpeg();

// FFmpeg tells of some failures only in its log. While this lasts, `heed` is called for each error
// that is logged on this thread, with the context that it is about.
class LoggedErrorListener {
 public:
  explicit LoggedErrorListener(std::function<void(const void* context)> heed);
  LoggedErrorListener(const LoggedErrorListener&) = delete;
  LoggedErrorListener& operator=(const LoggedErrorListener&) = delete;
  ~LoggedErrorListener();

 private:
  std::function<void(const void*)> heed_;
};

// Whether a decoder has logged an error or patched a picture, on any of its threads.
class DecoderTrouble {
 public:
  // The decoder's AVCodecContext::opaque, which the contexts of its threads share.
  explicit DecoderTrouble(const void* opaque);
  DecoderTrouble(const DecoderTrouble&) = delete;
  DecoderTrouble& operator=(const DecoderTrouble&) = delete;
  ~DecoderTrouble();

  void Note() { seen_ = true; }
  bool was_seen() const { return seen_; }

 private:
  const void* opaque_;
  std::atomic<bool> seen_ = false;
};

}  // namespace mien

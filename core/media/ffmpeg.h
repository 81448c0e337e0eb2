#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libswscale/swscale.h>
}

#include <memory>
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

std::string FfmpegMessage(int code);

// Throws "<failure>: <FFmpeg's reason>" if `code` is negative.
void CheckFfmpeg(int code, const char* failure);

// FFmpeg logs to stderr by default, with addresses and their passwords. Mien reports errors itself.
void SilenceFfmpeg();

}  // namespace mien

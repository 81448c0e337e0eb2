#include "core/media/ffmpeg.h"

#include <array>
#include <mutex>

#include "core/base/error.h"

namespace mien {

std::string FfmpegMessage(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> message{};
  return av_make_error_string(message.data(), message.size(), code);
}

void CheckFfmpeg(int code, const char* failure) {
  if (code < 0) throw Error("{}: {}", failure, FfmpegMessage(code));
}

void SilenceFfmpeg() {
  static std::once_flag once;
  std::call_once(once, av_log_set_level, AV_LOG_QUIET);
}

}  // namespace mien

#include "core/media/ffmpeg.h"

#include <array>
#include <map>
#include <mutex>
#include <string_view>

#include "core/base/error.h"

namespace mien {
namespace {

thread_local const std::function<void(const void*)>* logged_error_handler = nullptr;

struct WatchedDecoders {
  std::mutex mutex;
  std::map<const void*, DecoderTrouble*> by_opaque;
};

WatchedDecoders& Watched() {
  static WatchedDecoders watched;
  return watched;
}

void NoteDecoderTrouble(const void* context) {
  if (context == nullptr || *static_cast<const AVClass* const*>(context) != avcodec_get_class())
    return;
  auto& [mutex, by_opaque] = Watched();
  const std::scoped_lock lock(mutex);
  const auto found = by_opaque.find(static_cast<const AVCodecContext*>(context)->opaque);
  if (found != by_opaque.end()) found->second->Note();
}

void HearLog(void* context, int level, const char* format, va_list /*arguments*/) {
  if (level <= AV_LOG_ERROR || std::string_view(format).starts_with("concealing"))
    NoteDecoderTrouble(context);
  if (logged_error_handler == nullptr) return;
  // The NUT demuxer tells only its debugger that it has lost its way.
  if (level <= AV_LOG_ERROR || std::string_view(format).starts_with("syncing from"))
    (*logged_error_handler)(context);
}

}  // namespace

std::string FfmpegMessage(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> message{};
  return av_make_error_string(message.data(), message.size(), code);
}

void CheckFfmpeg(int code, const char* failure) {
  if (code < 0) throw Error("{}: {}", failure, FfmpegMessage(code));
}

void SilenceFfmpeg() {
  static std::once_flag once;
  std::call_once(once, [] {
    av_log_set_level(AV_LOG_QUIET);
    av_log_set_callback(HearLog);
  });
}

LoggedErrorListener::LoggedErrorListener(std::function<void(const void*)> heed)
    : heed_(std::move(heed)) {
  logged_error_handler = &heed_;
}

LoggedErrorListener::~LoggedErrorListener() { logged_error_handler = nullptr; }

DecoderTrouble::DecoderTrouble(const void* opaque) : opaque_(opaque) {
  const std::scoped_lock lock(Watched().mutex);
  Watched().by_opaque[opaque_] = this;
}

DecoderTrouble::~DecoderTrouble() {
  const std::scoped_lock lock(Watched().mutex);
  Watched().by_opaque.erase(opaque_);
}

}  // namespace mien

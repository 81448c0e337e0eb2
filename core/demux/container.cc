#include "core/demux/container.h"

#include <dlfcn.h>

extern "C" {
#include <libavdevice/avdevice.h>
#include <libavutil/parseutils.h>
}

#include <array>

#include "core/base/error.h"
#include "core/media/ffmpeg.h"

namespace mien {
namespace {

// No playlists or scripts: a file from a stranger must not make Mien open other files or hosts.
constexpr const char* kContainers =
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,live_flv,asf,ogg,mxf,dv,nut,ivf,gif,apng,"
    "yuv4mpegpipe,h264,hevc,m4v,mjpeg,mpjpeg,image2,jpeg_pipe,png_pipe,bmp_pipe,tiff_pipe,"
    "webp_pipe,ppm_pipe,pgm_pipe,rtsp,video4linux2";

const AVInputFormat* LocalCameraFormat() {
#ifdef MIEN_AVDEVICE_LINKED
  avdevice_register_all();
#else
  // libavdevice takes as long to load as all other libraries together, so only cameras pay for it.
  void* library = dlopen("libavdevice.so." AV_STRINGIFY(LIBAVDEVICE_VERSION_MAJOR), RTLD_NOW);
  if (library == nullptr) throw Error("cameras need FFmpeg's libavdevice, which is not installed");
  reinterpret_cast<void (*)()>(dlsym(library, "avdevice_register_all"))();
#endif
  const AVInputFormat* format = av_find_input_format("video4linux2");
  if (format == nullptr) throw Error("local cameras are read only through Video4Linux");
  return format;
}

// Otherwise FFmpeg's words for a wait that was cut short would be "Immediate exit requested".
void CheckOpened(int code) {
  if (code == AVERROR_EXIT) throw Error("cannot open it: it does not answer");
  CheckFfmpeg(code, "cannot open it");
}

}  // namespace

class Container::Options {
 public:
  Options() = default;
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;
  ~Options() { av_dict_free(&dictionary); }

  // An empty value leaves FFmpeg's default.
  void Set(const char* name, const std::string& value) {
    if (!value.empty()) av_dict_set(&dictionary, name, value.c_str(), 0);
  }

  AVDictionary* dictionary = nullptr;
};

Container::Container(const std::string& address, SourceKind kind, const CameraOptions& camera,
                     AVIOInterruptCB interrupted)
    : interrupted_(interrupted) {
  SilenceFfmpeg();
  if (kind == SourceKind::kCamera) {
    OpenLocalCamera(address, camera);
  } else if (kind == SourceKind::kRtsp) {
    OpenRtsp(address, camera);
  } else if (kind == SourceKind::kNetwork) {
    Connect(address, camera);
    OpenBytes("");
    // Some cameras state a length that they never reach.
    is_recording_ = bytes_->size() && std::string_view(context_->iformat->name) != "mpjpeg";
  } else {
    bytes_ = std::make_unique<ByteSource>(address, interrupted_);
    if (bytes_->size() == 0) throw Error("the file is empty");
    // The extension helps to tell the format. The prefix keeps "rtsp:x.mp4" a file.
    OpenBytes("file:" + address);
    is_recording_ = true;
  }
  // Otherwise FFmpeg watches for 5 s before it gives the first packet.
  if (!bytes_ || !bytes_->size()) context_->max_analyze_duration = AV_TIME_BASE / 5;
}

void Container::OpenBytes(const std::string& name) {
  Options options;
  options.Set("protocol_whitelist", "none");
  options.Set("pattern_type", "none");  // "100%d.bmp" is one picture.
  const LoggedErrorListener listener([&](const void* /*context*/) {
    // Some demuxers look at the end too.
    complained_ = complained_ || avio_tell(bytes_->context()) < 1 << 16;
  });
  const int code = Open(name, nullptr, options);
  if (code == AVERROR_INVALIDDATA || code == AVERROR(EINVAL) || code == AVERROR_EOF) {
    if (bytes_->reach() == 0) throw Error("no frame came");
    throw Error("it is not a picture or video that Mien reads{}, or it is damaged or cut short",
                name.empty() ? " (web pages and playlists, such as HLS, are not)" : "");
  }
  CheckOpened(code);
}

void Container::Connect(const std::string& address, const CameraOptions& camera) {
  Options options;
  options.Set("protocol_whitelist", "http,https,httpproxy,rtmp,rtmps,tcp,tls");
  options.Set("tls_verify", camera.insecure ? "0" : "1");
  options.Set("ca_file", camera.ca_file);
  bool tls_failed = false;
  const LoggedErrorListener listener([&](const void* context) {
    const auto* const* type = static_cast<const AVClass* const*>(context);
    tls_failed =
        tls_failed || (type != nullptr && *type != nullptr && (*type)->item_name != nullptr &&
                       std::string_view((*type)->item_name(const_cast<void*>(context))) == "tls");
  });
  AVIOContext* connection = nullptr;
  const int code =
      avio_open2(&connection, address.c_str(), AVIO_FLAG_READ, &interrupted_, &options.dictionary);
  if (code == AVERROR_PROTOCOL_NOT_FOUND)
    throw Error("this build of Mien does not read {} addresses",
                address.substr(0, address.find(':')));
  if (code < 0 && tls_failed) {
    throw Error(
        "TLS failed, or the certificate is not trusted, so nothing was sent; give its authority's "
        "with --camera-ca");
  }
  CheckOpened(code);
  bytes_ = std::make_unique<ByteSource>(connection);
}

void Container::OpenRtsp(std::string address, const CameraOptions& camera) {
  if (address.starts_with("rtsps:")) {
    constexpr int kDefaultPort = 322;
    std::array<char, 1024> user{};
    std::array<char, 1024> host{};
    std::array<char, 4096> path{};
    int port = 0;
    av_url_split(nullptr, 0, user.data(), user.size(), host.data(), host.size(), &port, path.data(),
                 path.size(), address.c_str());
    tunnel_ = std::make_unique<TlsTunnel>(host.data(), port < 0 ? kDefaultPort : port, camera, [&] {
      return interrupted_.callback(interrupted_.opaque) != 0;
    });
    address = fmt::format("rtsp://{}{}127.0.0.1:{}{}", user.data(), user[0] != '\0' ? "@" : "",
                          tunnel_->port(), path.data());
  }
  const auto open = [&](const char* transport) {
    Options options;
    options.Set("protocol_whitelist", "tcp,udp,rtp");
    options.Set("rtsp_transport", transport);
    // Sound would keep a camera without pictures looking alive, and tie its times to its wall
    // clock.
    options.Set("allowed_media_types", "video");
    return Open(address, nullptr, options);
  };
  // TCP loses nothing. UDP would go round the tunnel.
  int code = open("tcp");
  const auto refused = [&] {
    return code == AVERROR(EPROTONOSUPPORT) || code == AVERROR_INVALIDDATA;
  };
  if (refused() && !tunnel_) code = open("udp");
  if (refused()) {
    throw Error("cannot open it: the camera offers no video over {}",
                tunnel_ ? "its TLS connection" : "TCP or UDP");
  }
  CheckOpened(code);
}

void Container::OpenLocalCamera(const std::string& device, const CameraOptions& camera) {
  int width = 0;
  int height = 0;
  if (!camera.size.empty() && av_parse_video_size(&width, &height, camera.size.c_str()) < 0)
    throw UsageError("the camera's size is \"{}\"; give it as 1280x720", camera.size);
  Options options;
  options.Set("video_size", camera.size);
  options.Set("input_format", camera.format);
  if (camera.frames_per_second > 0)
    options.Set("framerate", fmt::to_string(camera.frames_per_second));
  const int code = Open(device, LocalCameraFormat(), options);
  if (code == AVERROR(ENOTTY)) throw Error("it is not a camera");
  if (code == AVERROR(EINVAL) && !camera.format.empty())
    throw Error("the camera does not offer the format \"{}\"", camera.format);
  CheckOpened(code);
  // A driver takes the nearest that it has, without an error.
  const AVStream& stream = *context_->streams[0];
  if (width > 0 && (stream.codecpar->width != width || stream.codecpar->height != height)) {
    throw Error("the camera does not offer {}x{} in this format; its nearest is {}x{}", width,
                height, stream.codecpar->width, stream.codecpar->height);
  }
  const double rate = stream.avg_frame_rate.den > 0 ? av_q2d(stream.avg_frame_rate) : 0;
  if (camera.frames_per_second > 0 && rate > 0 &&
      std::abs(rate / camera.frames_per_second - 1) > 0.01) {
    throw Error(
        "the camera does not offer {} frames a second at this size and format; its nearest is "
        "{:.4g}",
        camera.frames_per_second, rate);
  }
}

int Container::Open(const std::string& name, const AVInputFormat* device, Options& options) {
  options.Set("format_whitelist", kContainers);
  AVFormatContext* context = avformat_alloc_context();
  if (context == nullptr) throw std::bad_alloc();
  context->interrupt_callback = interrupted_;
  // Nothing could interrupt a wait for a local camera.
  if (device != nullptr) context->flags |= AVFMT_FLAG_NONBLOCK;
  if (bytes_) context->pb = bytes_->context();
  const int code = avformat_open_input(&context, name.c_str(), device, &options.dictionary);
  context_.reset(context);
  return code;
}

}  // namespace mien

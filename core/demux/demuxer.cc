#include "core/demux/demuxer.h"

#include <dlfcn.h>

extern "C" {
#include <libavdevice/version_major.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
}

#include <algorithm>
#include <cstring>
#include <set>

#include "core/base/error.h"
#include "core/media/ffmpeg.h"

namespace mien {
namespace {

// No playlists or scripts: a file from a stranger must not make Mien open other files or hosts.
constexpr const char* kContainers =
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,mxf,dv,nut,ivf,gif,apng,yuv4mpegpipe,h264,"
    "hevc,m4v,mjpeg,mpjpeg,image2,jpeg_pipe,png_pipe,bmp_pipe,tiff_pipe,webp_pipe,ppm_pipe,"
    "pgm_pipe,rtsp,video4linux2";

// libavdevice takes as long to load as all other libraries together, so only cameras pay for it.
const AVInputFormat* CameraFormat() {
  void* library = dlopen("libavdevice.so." AV_STRINGIFY(LIBAVDEVICE_VERSION_MAJOR), RTLD_NOW);
  if (library == nullptr) throw Error("cameras need FFmpeg's libavdevice, which is not installed");
  reinterpret_cast<void (*)()>(dlsym(library, "avdevice_register_all"))();
  return av_find_input_format("video4linux2");
}

VideoFormat Describe(const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  const AVRational aspect =
      stream.sample_aspect_ratio.num > 0 ? stream.sample_aspect_ratio : codec.sample_aspect_ratio;
  VideoFormat format{
      .codec = avcodec_get_name(codec.codec_id),
      .extra_data = {codec.extradata, codec.extradata + codec.extradata_size},
      .time_base = {stream.time_base.num, stream.time_base.den},
      .pixel_aspect = {aspect.num, aspect.den},
      .interlaced = codec.field_order > AV_FIELD_PROGRESSIVE,
      .width = codec.width,
      .height = codec.height,
      .pixel_format = codec.format,
      .bits_per_sample = codec.bits_per_coded_sample,
      .codec_tag = codec.codec_tag,
  };
  if (codec.color_range != AVCOL_RANGE_UNSPECIFIED) {
    format.full_range = codec.color_range == AVCOL_RANGE_JPEG;
  }
  if (const uint8_t* matrix =
          av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr)) {
    std::memcpy(format.display_matrix.emplace().data(), matrix, sizeof(DisplayMatrix));
  }
  return format;
}

std::optional<int64_t> Known(int64_t time) {
  return time == AV_NOPTS_VALUE ? std::nullopt : std::optional(time);
}

std::string_view SideData(const AVPacket& packet, AVPacketSideDataType type) {
  size_t size = 0;
  const uint8_t* data = av_packet_get_side_data(&packet, type, &size);
  return {reinterpret_cast<const char*>(data), size};
}

struct InputCloser {
  void operator()(AVFormatContext* context) const { avformat_close_input(&context); }
};

}  // namespace

bool IsPictureName(const Path& path) {
  static const std::set<std::string> kExtensions = {".jpg", ".jpeg", ".jfif", ".png", ".bmp",
                                                    ".tif", ".tiff", ".webp", ".ppm", ".pgm"};
  return kExtensions.contains(LowerCaseExtension(path));
}

bool IsVideoName(const Path& path) {
  static const std::set<std::string> kExtensions = {
      ".mp4",  ".m4v", ".mov", ".3gp", ".mkv",  ".webm", ".avi",   ".mpg",
      ".mpeg", ".vob", ".ts",  ".mts", ".m2ts", ".flv",  ".wmv",   ".asf",
      ".ogv",  ".mxf", ".dv",  ".y4m", ".h264", ".hevc", ".mjpeg", ".gif"};
  return kExtensions.contains(LowerCaseExtension(path));
}

class Demuxer::Impl {
 public:
  Impl(const std::string& address, SourceKind kind, std::function<bool()> interrupted)
      : kind_(kind), interrupted_(std::move(interrupted)) {
    SilenceFfmpeg();
    Open(address);
    // It would decode a picture once more, and before its size is checked.
    if (kind != SourceKind::kFile || !IsPictureName(address)) {
      CheckFfmpeg(avformat_find_stream_info(context_.get(), nullptr), "cannot read the video");
    }
    const int index = av_find_best_stream(context_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    if (index < 0 || (context_->streams[index]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
      throw Error("it holds no video");
    }
    stream_ = context_->streams[index];
    format = Describe(*stream_);
    if (kind == SourceKind::kFile) size_ = avio_size(context_->pb);
  }

  std::optional<Packet> Next() {
    while (true) {
      av_packet_unref(packet_.get());
      const int code = av_read_frame(context_.get(), packet_.get());
      if (code == AVERROR_EXIT || (code < 0 && interrupted_ && interrupted_())) return std::nullopt;
      if (code == AVERROR_EOF) break;
      CheckFfmpeg(code, "cannot read on");
      if (const std::optional<int64_t> pts = Known(packet_->pts)) {
        const double tick = av_q2d(context_->streams[packet_->stream_index]->time_base);
        const double end = static_cast<double>(*pts) + static_cast<double>(packet_->duration);
        end_seconds_ = std::max(end_seconds_, tick * end);
      }
      if (packet_->stream_index != stream_->index) continue;
      if ((packet_->flags & AV_PKT_FLAG_CORRUPT) != 0 && kind_ == SourceKind::kFile) {
        damaged_ = true;
      }
      return Packet{.data = {reinterpret_cast<const char*>(packet_->data),
                             static_cast<size_t>(packet_->size)},
                    .pts = Known(packet_->pts),
                    .dts = Known(packet_->dts),
                    .duration = packet_->duration,
                    .key = (packet_->flags & AV_PKT_FLAG_KEY) != 0,
                    .discard = (packet_->flags & AV_PKT_FLAG_DISCARD) != 0,
                    .extra_data = SideData(*packet_, AV_PKT_DATA_NEW_EXTRADATA),
                    .palette = SideData(*packet_, AV_PKT_DATA_PALETTE)};
    }
    if (kind_ == SourceKind::kFile) CheckComplete();
    return std::nullopt;
  }

  double progress() const {
    return size_ > 0 ? static_cast<double>(avio_tell(context_->pb)) / static_cast<double>(size_)
                     : 0;
  }

  VideoFormat format;

 private:
  void Open(const std::string& address) {
    // The prefix keeps a file named like "http:x.mp4" a file.
    std::string url = address == "-" ? "pipe:0" : "file:" + address;
    const AVInputFormat* container = nullptr;
    const char* protocols = "file,pipe";
    if (kind_ == SourceKind::kCamera) {
      url = address;
      container = CameraFormat();
    } else if (kind_ == SourceKind::kRtsp) {
      url = address;
      protocols = "tcp,tls,rtp";
    }
    AVDictionary* options = nullptr;
    av_dict_set(&options, "format_whitelist", kContainers, 0);
    av_dict_set(&options, "protocol_whitelist", protocols, 0);
    av_dict_set(&options, "pattern_type", "none", 0);  // "100%d.bmp" is one picture.
    av_dict_set(&options, "rtsp_transport", "tcp", 0);
    av_dict_set(&options, "timeout", "5000000", 0);
    if (kind_ != SourceKind::kFile) av_dict_set(&options, "analyzeduration", "200000", 0);
    AVFormatContext* context = avformat_alloc_context();
    context->interrupt_callback = {IsInterrupted, this};
    const int code = avformat_open_input(&context, url.c_str(), container, &options);
    av_dict_free(&options);
    context_.reset(context);
    if (kind_ == SourceKind::kFile &&
        (code == AVERROR_INVALIDDATA || code == AVERROR(EINVAL) || code == AVERROR_EOF)) {
      if (std::filesystem::is_empty(address)) throw Error("the file is empty");
      throw Error("it is not a picture or video that Mien reads, or it is damaged or cut short");
    }
    CheckFfmpeg(code, "cannot open it");
  }

  static int IsInterrupted(void* self) {
    const std::function<bool()>& interrupted = static_cast<Impl*>(self)->interrupted_;
    return interrupted && interrupted() ? 1 : 0;
  }

  // FFmpeg reports a plain end of file for most files that are cut short.
  void CheckComplete() const {
    const int entries = avformat_index_get_entries_count(stream_);
    const AVIndexEntry* last = avformat_index_get_entry(stream_, entries - 1);
    if (last != nullptr && last->pos + last->size > size_) {
      throw Error("the file is cut short: it has {} bytes, but its index goes on to {}", size_,
                  last->pos + last->size);
    }
    // Only Matroska's duration is both stated in its header and the length of all its streams.
    const double stated = static_cast<double>(context_->duration) / AV_TIME_BASE;
    const double frames_per_second = av_q2d(av_guess_frame_rate(context_.get(), stream_, nullptr));
    const double slack = 0.25 + (frames_per_second > 0 ? 2 / frames_per_second : 1);
    if (av_match_name("matroska", context_->iformat->name) != 0 &&
        context_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
        end_seconds_ < stated - slack) {
      throw Error("the file is cut short: it ends at {:.1f} s of {:.1f} s", end_seconds_, stated);
    }
    if (damaged_) throw Error("the file is damaged or cut short: a packet is incomplete");
  }

  SourceKind kind_;
  std::function<bool()> interrupted_;
  std::unique_ptr<AVFormatContext, InputCloser> context_;
  FfmpegPointer<AVPacket> packet_{av_packet_alloc()};
  AVStream* stream_ = nullptr;
  int64_t size_ = 0;
  double end_seconds_ = 0;
  bool damaged_ = false;
};

Demuxer::Demuxer(const std::string& address, SourceKind kind, std::function<bool()> interrupted)
    : impl_(std::make_unique<Impl>(address, kind, std::move(interrupted))) {}

Demuxer::~Demuxer() = default;

const VideoFormat& Demuxer::format() const { return impl_->format; }
double Demuxer::progress() const { return impl_->progress(); }
std::optional<Packet> Demuxer::Next() { return impl_->Next(); }

}  // namespace mien

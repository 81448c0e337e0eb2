#include "core/demux/demuxer.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <thread>
#include <utility>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/demux/container.h"
#include "core/demux/damage_watch.h"
#include "core/media/ffmpeg.h"
#include "core/media/rising_times.h"

namespace mien {
namespace {

// How long a source may keep Mien waiting.
constexpr double kOpeningSeconds = 15;
constexpr double kCameraSeconds = 5;
constexpr double kDownloadSeconds = 60;

const uint8_t* DisplayMatrixOf(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData* found =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  return found != nullptr && found->size >= sizeof(DisplayMatrix) ? found->data : nullptr;
#else
  return av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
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
  if (const uint8_t* matrix = DisplayMatrixOf(stream)) {
    std::memcpy(format.display_matrix.emplace().data(), matrix, sizeof(DisplayMatrix));
  }
  return format;
}

std::string_view SideData(const AVPacket& packet, AVPacketSideDataType type) {
  size_t size = 0;
  const uint8_t* data = av_packet_get_side_data(&packet, type, &size);
  return {reinterpret_cast<const char*>(data), size};
}

Packet ViewOf(const AVPacket& read) {
  return {.data = {reinterpret_cast<const char*>(read.data), static_cast<size_t>(read.size)},
          .pts = KnownTime(read.pts),
          .dts = KnownTime(read.dts),
          .duration = read.duration,
          .key = (read.flags & AV_PKT_FLAG_KEY) != 0,
          .discard = (read.flags & AV_PKT_FLAG_DISCARD) != 0,
          .extra_data = SideData(read, AV_PKT_DATA_NEW_EXTRADATA),
          .palette = SideData(read, AV_PKT_DATA_PALETTE)};
}

}  // namespace

bool IsPictureName(const Path& path) {
  static const std::set<std::string> kExtensions = {
      ".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm", ".avif"};
  return kExtensions.contains(LowerCaseExtension(path));
}

bool IsVideoName(const Path& path) {
  static const std::set<std::string> kExtensions = {
      ".mp4", ".m4v", ".mov",  ".3gp",  ".mkv",   ".webm", ".avi", ".mpg", ".mpeg",
      ".vob", ".ts",  ".mts",  ".m2ts", ".flv",   ".wmv",  ".asf", ".ogv", ".mxf",
      ".dv",  ".y4m", ".h264", ".hevc", ".mjpeg", ".gif",  ".nut", ".ivf", ".h265"};
  return kExtensions.contains(LowerCaseExtension(path));
}

class Demuxer::Impl {
 public:
  Impl(const std::string& address, SourceKind kind, std::function<bool()> interrupted,
       const CameraOptions& camera)
      : interrupted_(std::move(interrupted)),
        patience_seconds_(kind == SourceKind::kFile || kind == SourceKind::kPipe ? INFINITY
                                                                                 : kOpeningSeconds),
        container_(address, kind, camera, {IsInterrupted, this}) {
    AVFormatContext& context = container_.context();
    if (container_.is_recording())
      watch_.emplace(context, *container_.bytes(), container_.complained());
    // It would decode a picture once more, and before its size is checked. A local camera has said
    // all already.
    if (kind == SourceKind::kFile ? !IsPictureName(address) : kind != SourceKind::kCamera) {
      const LoggedErrorListener listener = Listen();
      CheckFfmpeg(avformat_find_stream_info(&context, nullptr), "cannot read the video");
    }
    const int index = av_find_best_stream(&context, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    if (index < 0 || (context.streams[index]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
      throw Error("it holds no video");
    }
    stream_ = context.streams[index];
    format = Describe(*stream_);
    if (watch_) watch_->Follow(*stream_);
    stamps_arrivals_ = !watch_ && (context.iformat->flags & AVFMT_NOTIMESTAMPS) != 0;
    if (stamps_arrivals_) format.time_base = {1, 1'000'000};
    times_ = RisingTimes(format.time_base);
    if (std::isfinite(patience_seconds_))
      patience_seconds_ = watch_ ? kDownloadSeconds : kCameraSeconds;
  }

  std::optional<Packet> Next() {
    waiting_ = {};
    while (!ended_ && Read()) {
      if (packet_->stream_index != stream_->index) {
        if (watch_) watch_->NoteOtherPacket(*packet_);
        continue;
      }
      waiting_ = {};
      Packet packet = ViewOf(*packet_);
      using enum DamageWatch::Verdict;
      const DamageWatch::Verdict verdict = watch_ ? watch_->Judge(*packet_, packet) : kKeep;
      if (verdict == kStop) End(true);
      if (verdict != kKeep) continue;
      SetTime(packet);
      has_packet_ = true;
      return packet;
    }
    return std::nullopt;
  }

  double progress() const {
    const ByteSource* bytes = container_.bytes();
    const int64_t size = bytes != nullptr ? bytes->size().value_or(0) : 0;
    return size > 0 ? static_cast<double>(avio_tell(bytes->context())) / static_cast<double>(size)
                    : 0;
  }

  void CheckBefore(int64_t timestamp_us) const {
    if (watch_) watch_->CheckBefore(static_cast<double>(timestamp_us) / 1e6);
  }

  bool is_recording() const { return watch_.has_value(); }
  bool has_times() const { return !watch_ || watch_->has_times(); }

  VideoFormat format;

 private:
  static int IsInterrupted(void* opaque) {
    const auto* self = static_cast<Impl*>(opaque);
    return self->IsCalledOff() || self->HasWaitedTooLong() ? 1 : 0;
  }

  bool IsCalledOff() const { return interrupted_ && interrupted_(); }
  bool HasWaitedTooLong() const { return waiting_.Seconds() > patience_seconds_; }

  LoggedErrorListener Listen() {
    return LoggedErrorListener([this](const void* context) {
      if (watch_) watch_->NoteLoggedError(context);
    });
  }

  // False at the end.
  bool Read() {
    const LoggedErrorListener listener = Listen();
    av_packet_unref(packet_.get());
    int code = 0;
    // A local camera says so until its next frame has come.
    while ((code = av_read_frame(&container_.context(), packet_.get())) == AVERROR(EAGAIN) &&
           IsInterrupted(this) == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    if (IsCalledOff()) return false;
    if (HasWaitedTooLong() && (code < 0 || packet_->stream_index != stream_->index))
      throw Error("no picture has come for {} s", patience_seconds_);
    if (code >= 0) return true;
    if (code != AVERROR_EOF && watch_ && IsIndexOutOfReach())
      throw Error("its index comes after its frames, so it must be given as a file");
    if (code != AVERROR_EOF && watch_ && avio_feof(container_.bytes()->context()) != 0) End(false);
    if (code != AVERROR_EOF) {
      CheckFfmpeg(code, watch_ ? "the video is damaged, or cannot be read on" : "cannot read on");
    }
    End(false);
    return false;
  }

  bool IsIndexOutOfReach() const {
    const AVIndexEntry* first = avformat_index_get_entry(stream_, 0);
    return container_.bytes()->context()->seekable == 0 && !has_packet_ && first != nullptr &&
           first->pos < container_.bytes()->reach() &&
           std::string_view(container_.context().iformat->name).starts_with("mov");
  }

  void End(bool stopped) {
    ended_ = true;
    if (!watch_) return;
    watch_->CheckEnd(stopped);
    // Some demuxers take a disk's error for the end.
    if (const int code = container_.bytes()->context()->error; code != AVERROR_EOF)
      CheckFfmpeg(code, "cannot read on");
  }

  void SetTime(Packet& packet) {
    if (stamps_arrivals_) {
      packet.pts = packet.dts = std::llround(1e6 * since_opening_.Seconds());
      packet.duration = 0;
    }
    double longest_gap_seconds = INFINITY;
    if (!watch_) {
      // A camera cannot skip more time than has passed.
      longest_gap_seconds = kCameraSeconds + std::exchange(since_packet_, {}).Seconds();
    } else if ((container_.context().iformat->flags & AVFMT_TS_DISCONT) != 0) {
      longest_gap_seconds = kLongestGapSeconds;
    }
    times_.Mend(packet, longest_gap_seconds);
  }

  std::function<bool()> interrupted_;
  double patience_seconds_;
  Stopwatch waiting_;
  Stopwatch since_opening_;
  Stopwatch since_packet_;
  Container container_;
  std::optional<DamageWatch> watch_;
  FfmpegPointer<AVPacket> packet_{av_packet_alloc()};
  AVStream* stream_ = nullptr;
  RisingTimes times_{{1, 1}};
  // A camera that sends bare JPEGs says nothing of their times.
  bool stamps_arrivals_ = false;
  bool has_packet_ = false;
  bool ended_ = false;
};

Demuxer::Demuxer(const std::string& address, SourceKind kind, std::function<bool()> interrupted,
                 const CameraOptions& camera)
    : impl_(std::make_unique<Impl>(address, kind, std::move(interrupted), camera)) {}

Demuxer::~Demuxer() = default;

const VideoFormat& Demuxer::format() const { return impl_->format; }
double Demuxer::progress() const { return impl_->progress(); }
bool Demuxer::is_recording() const { return impl_->is_recording(); }
bool Demuxer::has_times() const { return impl_->has_times(); }
void Demuxer::CheckBefore(int64_t timestamp_us) const { impl_->CheckBefore(timestamp_us); }
std::optional<Packet> Demuxer::Next() { return impl_->Next(); }

}  // namespace mien

#include "core/media/video_decoder.h"

extern "C" {
#include <libavutil/pixdesc.h>
}

#include <algorithm>
#include <cmath>
#include <cstring>
#include <exception>
#include <utility>

#include "core/base/error.h"
#include "core/media/ffmpeg.h"
#include "core/media/jpeg.h"
#include "core/media/upright.h"

namespace mien {
namespace {

bool FirstPlaneIsEightBitLuma(const AVFrame& frame) {
  constexpr uint64_t kNotLuma =
      AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM;
  const AVPixFmtDescriptor* format = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  return (format->flags & kNotLuma) == 0 && format->comp[0].depth == 8 &&
         format->comp[0].step == 1 && frame.linesize[0] >= frame.width;
}

// Gives every frame a time since the first, also where the container has none for it.
class FrameClock {
 public:
  explicit FrameClock(Fraction time_base) : time_base_(time_base) {}

  int64_t Next(std::optional<int64_t> pts, int64_t duration) {
    const double ticks = pts ? static_cast<double>(*pts) : expected_;
    if (!first_) first_ = ticks;
    const double usual = time_base_.denominator / (30.0 * time_base_.numerator);
    expected_ = ticks + (duration > 0 ? static_cast<double>(duration) : usual);
    return ToMicroseconds(ticks - *first_, time_base_);
  }

 private:
  Fraction time_base_;
  std::optional<double> first_;
  double expected_ = 0;
};

}  // namespace

int64_t ToMicroseconds(double ticks, Fraction time_base) {
  constexpr double kFarthest = 1e17;
  const double microseconds = 1e6 * ticks * time_base.numerator / time_base.denominator;
  return std::llround(std::clamp(microseconds, -kFarthest, kFarthest));
}

class VideoDecoder::Impl {
 public:
  Impl(const VideoFormat& format, DecodeOptions options)
      : format_(format), options_(std::move(options)), clock_(format.time_base) {
    if (format.time_base.numerator <= 0 || format.time_base.denominator <= 0) {
      throw Error("the video's time base is {}/{}; both parts must be positive",
                  format.time_base.numerator, format.time_base.denominator);
    }
    if (format.codec != "mjpeg") Open();
  }

  void Decode(const Packet& packet, const FrameHandler& handle) {
    if (!context_) return DecodeMotionJpeg(packet, handle);
    if (packet.data.empty()) return;  // To FFmpeg it would mean the end of the stream.
    av_packet_unref(packet_.get());
    CheckFfmpeg(av_new_packet(packet_.get(), static_cast<int>(packet.data.size())),
                "cannot hold the packet");
    std::memcpy(packet_->data, packet.data.data(), packet.data.size());
    packet_->pts = packet.pts.value_or(AV_NOPTS_VALUE);
    packet_->dts = packet.dts.value_or(AV_NOPTS_VALUE);
    packet_->duration = packet.duration;
    packet_->flags =
        (packet.key ? AV_PKT_FLAG_KEY : 0) | (packet.discard ? AV_PKT_FLAG_DISCARD : 0);
    Exchange(packet_.get(), handle);
  }

  void Drain(const FrameHandler& handle) {
    if (context_) Exchange(nullptr, handle);
  }

 private:
  void Open() {
    SilenceFfmpeg();
    const AVCodecDescriptor* descriptor = avcodec_descriptor_get_by_name(format_.codec.c_str());
    const AVCodec* codec = descriptor != nullptr ? avcodec_find_decoder(descriptor->id) : nullptr;
    if (codec == nullptr) throw Error("there is no decoder for the codec \"{}\"", format_.codec);
    context_.reset(avcodec_alloc_context3(codec));
    context_->thread_count = 1;
    context_->opaque = this;
    context_->get_format = AdmitFormat;
    context_->get_buffer2 = AdmitBuffer;
    // A backstop for decoders that allocate before they ask. FFmpeg counts padding too.
    context_->max_pixels = 2 * options_.max_pixels;
    context_->pkt_timebase = {format_.time_base.numerator, format_.time_base.denominator};
    context_->width = format_.width;
    context_->height = format_.height;
    context_->pix_fmt = static_cast<AVPixelFormat>(format_.pixel_format);
    context_->bits_per_coded_sample = format_.bits_per_sample;
    context_->codec_tag = format_.codec_tag;
    if (format_.codec == "png") context_->err_recognition = AV_EF_EXPLODE | AV_EF_CRCCHECK;
    if (format_.full_range) {
      context_->color_range = *format_.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    }
    if (const size_t size = format_.extra_data.size(); size > 0) {
      context_->extradata = static_cast<uint8_t*>(av_mallocz(size + AV_INPUT_BUFFER_PADDING_SIZE));
      context_->extradata_size = static_cast<int>(size);
      std::memcpy(context_->extradata, format_.extra_data.data(), size);
    }
    CheckFfmpeg(avcodec_open2(context_.get(), codec, nullptr), "cannot start the video decoder");
  }

  // Exceptions must not cross FFmpeg's frames, so a refusal waits in `refusal_`.
  static bool Admit(AVCodecContext* context, int width, int height) {
    auto* self = static_cast<Impl*>(context->opaque);
    try {
      self->options_.Check(width, height);
    } catch (const Error&) {
      self->refusal_ = std::current_exception();
    }
    return !self->refusal_;
  }

  static AVPixelFormat AdmitFormat(AVCodecContext* context, const AVPixelFormat* formats) {
    if (context->width > 0 && !Admit(context, context->width, context->height)) {
      return AV_PIX_FMT_NONE;
    }
    return avcodec_default_get_format(context, formats);
  }

  static int AdmitBuffer(AVCodecContext* context, AVFrame* frame, int flags) {
    if (!Admit(context, frame->width, frame->height)) return AVERROR(ENOMEM);
    return avcodec_default_get_buffer2(context, frame, flags);
  }

  void Exchange(const AVPacket* packet, const FrameHandler& handle) {
    int code = avcodec_send_packet(context_.get(), packet);
    // Good frames may wait behind a bad one, and the decoder takes no packet until they are read.
    constexpr int kMostFailures = 32;
    for (int failures = 0; failures < kMostFailures;) {
      FfmpegPointer<AVFrame> frame(av_frame_alloc());
      const int received = avcodec_receive_frame(context_.get(), frame.get());
      if (received == AVERROR(EAGAIN) || received == AVERROR_EOF) break;
      if (received < 0) {
        code = received;
        ++failures;
        continue;
      }
      // The decoder filled a hole from its neighbours and would not otherwise say so.
      if (frame->decode_error_flags != 0) code = AVERROR_INVALIDDATA;
      handle(Convert(std::move(frame)));
    }
    if (refusal_) std::rethrow_exception(std::exchange(refusal_, nullptr));
    CheckFfmpeg(code, format_.codec == "png" ? "the PNG is damaged" : "the video is damaged");
  }

  Frame Convert(std::shared_ptr<AVFrame> decoded) {
    // Limited-range luma is used as it is: every feature is blind to brightness and contrast.
    const cv::Mat stored = !options_.colour && FirstPlaneIsEightBitLuma(*decoded)
                               ? cv::Mat(decoded->height, decoded->width, CV_8U, decoded->data[0],
                                         decoded->linesize[0])
                               : Rescale(*decoded);
    std::optional<DisplayMatrix> matrix = format_.display_matrix;
    const AVFrameSideData* own = av_frame_get_side_data(decoded.get(), AV_FRAME_DATA_DISPLAYMATRIX);
    if (!matrix && own != nullptr && own->size >= sizeof(DisplayMatrix)) {
      std::memcpy(matrix.emplace().data(), own->data, sizeof(DisplayMatrix));
    }
    const Fraction aspect =
        format_.pixel_aspect.numerator > 0
            ? format_.pixel_aspect
            : Fraction{decoded->sample_aspect_ratio.num, decoded->sample_aspect_ratio.den};
    std::optional<int64_t> pts;
    if (decoded->best_effort_timestamp != AV_NOPTS_VALUE) pts = decoded->best_effort_timestamp;
    const Orientation orientation =
        matrix ? Orientation::FromDisplayMatrix(*matrix) : Orientation();
    return {.pixels = MakeUpright(stored, orientation, aspect, options_),
            .timestamp_us = clock_.Next(pts, decoded->pkt_duration),
            .owner = std::move(decoded)};
  }

  cv::Mat Rescale(const AVFrame& frame) {
    scaler_.reset(sws_getCachedContext(
        scaler_.release(), frame.width, frame.height, static_cast<AVPixelFormat>(frame.format),
        frame.width, frame.height, options_.colour ? AV_PIX_FMT_BGR24 : AV_PIX_FMT_GRAY8,
        SWS_BILINEAR, nullptr, nullptr, nullptr));
    if (!scaler_) throw Error("the picture's pixel format is not supported");
    const int* matrix = sws_getCoefficients(frame.colorspace);
    sws_setColorspaceDetails(scaler_.get(), matrix, frame.color_range == AVCOL_RANGE_JPEG ? 1 : 0,
                             matrix, 1, 0, 1 << 16, 1 << 16);
    // libswscale writes whole vectors, past the end of a row.
    cv::Mat padded(frame.height + 1, FFALIGN(frame.width + 32, 64),
                   CV_8UC(options_.colour ? 3 : 1));
    const std::array<uint8_t*, 4> planes = {padded.data};
    const std::array<int, 4> strides = {static_cast<int>(padded.step)};
    sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, planes.data(),
              strides.data());
    return padded({0, 0, frame.width, frame.height});
  }

  // By the decoder of JPEG pictures, so that a frame gives one result however it travels.
  void DecodeMotionJpeg(const Packet& packet, const FrameHandler& handle) {
    if (packet.discard || packet.data.empty()) return;
    const int64_t timestamp_us = clock_.Next(packet.pts ? packet.pts : packet.dts, packet.duration);
    StoredPicture stored = DecodeJpeg(packet.data, options_);
    if (format_.display_matrix) {
      stored.orientation = Orientation::FromDisplayMatrix(*format_.display_matrix);
    }
    handle(
        {.pixels = MakeUpright(stored.pixels, stored.orientation, format_.pixel_aspect, options_),
         .timestamp_us = timestamp_us});
  }

  VideoFormat format_;
  DecodeOptions options_;
  FrameClock clock_;
  FfmpegPointer<AVCodecContext> context_;
  FfmpegPointer<AVPacket> packet_{av_packet_alloc()};
  FfmpegPointer<SwsContext> scaler_;
  std::exception_ptr refusal_;
};

VideoDecoder::VideoDecoder(const VideoFormat& format, DecodeOptions options)
    : impl_(std::make_unique<Impl>(format, std::move(options))) {}

VideoDecoder::~VideoDecoder() = default;

void VideoDecoder::Decode(const Packet& packet, const FrameHandler& handle) {
  impl_->Decode(packet, handle);
}

void VideoDecoder::Drain(const FrameHandler& handle) { impl_->Drain(handle); }

}  // namespace mien

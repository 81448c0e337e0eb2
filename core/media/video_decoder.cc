#include "core/media/video_decoder.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <exception>
#include <utility>

#include "core/base/error.h"
#include "core/media/ffmpeg.h"
#include "core/media/jpeg.h"
#include "core/media/pixel_converter.h"
#include "core/media/upright.h"

namespace mien {
namespace {

Orientation OrientationOf(const AVFrame& frame) {
  const AVFrameSideData* own = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  if (own != nullptr && own->size >= sizeof(DisplayMatrix)) {
    DisplayMatrix matrix;
    std::memcpy(matrix.data(), own->data, sizeof matrix);
    return Orientation::FromDisplayMatrix(matrix);
  }
  // The WebP decoder gives its EXIF tags as text.
  const AVDictionaryEntry* tag = av_dict_get(frame.metadata, "Orientation", nullptr, 0);
  return tag != nullptr ? Orientation::FromExif(std::atoi(tag->value)) : Orientation();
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
    if (format.width > 0 && format.height > 0) options_.Check(format.width, format.height);
    if (format.codec != "mjpeg") Open();
  }

  void Decode(const std::optional<Packet>& packet, Decoded& decoded) {
    if (context_ && (!packet || packet->frames_left_out > 0)) {
      Exchange(nullptr, decoded);
      avcodec_flush_buffers(context_.get());
    }
    if (!packet) return;
    frames_ += packet->frames_left_out;
    // To FFmpeg an empty packet would mean the end of the stream.
    if (packet->data.empty()) return;
    context_ ? Exchange(ToFfmpeg(*packet), decoded) : DecodeMotionJpeg(*packet, decoded);
  }

 private:
  const AVPacket* ToFfmpeg(const Packet& packet) {
    av_packet_unref(packet_.get());
    CheckFfmpeg(av_new_packet(packet_.get(), static_cast<int>(packet.data.size())),
                "cannot hold the packet");
    std::memcpy(packet_->data, packet.data.data(), packet.data.size());
    packet_->pts = packet.pts.value_or(AV_NOPTS_VALUE);
    packet_->dts = packet.dts.value_or(AV_NOPTS_VALUE);
    packet_->duration = packet.duration;
    packet_->flags =
        (packet.key ? AV_PKT_FLAG_KEY : 0) | (packet.discard ? AV_PKT_FLAG_DISCARD : 0);
    for (const auto& [type, bytes] : {std::pair(AV_PKT_DATA_NEW_EXTRADATA, packet.extra_data),
                                      std::pair(AV_PKT_DATA_PALETTE, packet.palette)}) {
      if (bytes.empty()) continue;
      uint8_t* side_data = av_packet_new_side_data(packet_.get(), type, bytes.size());
      if (side_data == nullptr) throw std::bad_alloc();
      std::memcpy(side_data, bytes.data(), bytes.size());
    }
    return packet_.get();
  }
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
    // A backstop for the decoders that allocate before they ask; its error does not name the cause.
    // FFmpeg counts padding too.
    if ((descriptor->props & AV_CODEC_PROP_INTRA_ONLY) == 0)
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

  void Exchange(const AVPacket* packet, Decoded& decoded) {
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
      decoded.frames.push_back(Convert(std::move(frame)));
    }
    if (refusal_) std::rethrow_exception(std::exchange(refusal_, nullptr));
    if (code >= 0) return;
    decoded.damage = fmt::format("the {} is damaged: {}", format_.codec == "png" ? "PNG" : "video",
                                 FfmpegMessage(code));
  }

  Frame Convert(std::shared_ptr<AVFrame> decoded) {
    const cv::Mat stored = options_.colour ? converter_.Bgr(*decoded) : converter_.Grey(*decoded);
    const Fraction aspect =
        format_.pixel_aspect.numerator > 0
            ? format_.pixel_aspect
            : Fraction{decoded->sample_aspect_ratio.num, decoded->sample_aspect_ratio.den};
    std::optional<int64_t> pts;
    if (decoded->best_effort_timestamp != AV_NOPTS_VALUE) pts = decoded->best_effort_timestamp;
    const Orientation orientation = format_.display_matrix
                                        ? Orientation::FromDisplayMatrix(*format_.display_matrix)
                                        : OrientationOf(*decoded);
    return {.pixels = MakeUpright(stored, orientation, aspect, options_),
            .timestamp_us = clock_.Next(pts, decoded->pkt_duration),
            .number = ++frames_,
            .owner = std::move(decoded)};
  }

  // By the decoder of JPEG pictures, so that a frame gives one result however it travels.
  void DecodeMotionJpeg(const Packet& packet, Decoded& decoded) {
    if (packet.discard) return;
    ++frames_;
    const int64_t timestamp_us = clock_.Next(packet.pts ? packet.pts : packet.dts, packet.duration);
    StoredPicture stored = DecodeJpeg(packet.data, options_);
    // Capture cards store each field as a JPEG of its own, and this is the first.
    if (2 * stored.pixels.rows == format_.height) {
      options_.Check(stored.pixels.cols, format_.height);
      cv::resize(stored.pixels, stored.pixels, {}, 1, 2);
    }
    if (format_.display_matrix) {
      stored.orientation = Orientation::FromDisplayMatrix(*format_.display_matrix);
    }
    decoded.frames.push_back(
        {.pixels = MakeUpright(stored.pixels, stored.orientation, format_.pixel_aspect, options_),
         .timestamp_us = timestamp_us,
         .number = frames_});
  }

  VideoFormat format_;
  DecodeOptions options_;
  FrameClock clock_;
  uint64_t frames_ = 0;
  FfmpegPointer<AVCodecContext> context_;
  FfmpegPointer<AVPacket> packet_{av_packet_alloc()};
  PixelConverter converter_;
  std::exception_ptr refusal_;
};

VideoDecoder::VideoDecoder(const VideoFormat& format, DecodeOptions options)
    : impl_(std::make_unique<Impl>(format, std::move(options))) {}

VideoDecoder::~VideoDecoder() = default;

Decoded VideoDecoder::Decode(const std::optional<Packet>& packet) {
  Decoded decoded;
  try {
    impl_->Decode(packet, decoded);
  } catch (const BusyError&) {
    throw;
  } catch (const LimitError&) {
    throw;
  } catch (const Error& error) {
    decoded.damage = error.what();
  }
  return decoded;
}

Decoded DecodeAlone(const VideoFormat& format, const Packet& packet, const DecodeOptions& options) {
  VideoDecoder decoder(format, options);
  Decoded decoded = decoder.Decode(packet);
  const Decoded rest = decoder.Decode(std::nullopt);
  decoded.frames.insert(decoded.frames.end(), rest.frames.begin(), rest.frames.end());
  if (decoded.damage.empty()) decoded.damage = rest.damage;
  return decoded;
}

}  // namespace mien

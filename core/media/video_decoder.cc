#include "core/media/video_decoder.h"

#include <opencv2/imgproc.hpp>

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <exception>
#include <future>
#include <utility>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/media/ffmpeg.h"
#include "core/media/frame_ledger.h"
#include "core/media/jpeg.h"
#include "core/media/pixel_converter.h"
#include "core/media/rising_times.h"
#include "core/media/upright.h"

namespace mien {
namespace {

// Their callers read the EXIF data themselves, which only some versions of FFmpeg do.
bool IsPictureCodec(const std::string& codec) {
  return codec == "png" || codec == "webp" || codec == "tiff" || codec == "gif" || codec == "apng";
}

Orientation OrientationOf(const AVFrame& frame) {
  const AVFrameSideData* own = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  if (own == nullptr || own->size < sizeof(DisplayMatrix)) return {};
  DisplayMatrix matrix;
  std::memcpy(matrix.data(), own->data, sizeof matrix);
  return Orientation::FromDisplayMatrix(matrix);
}

FrameLedger::Arrival ArrivalOf(const AVFrame& frame) {
  FrameLedger::Arrival arrival{.pts = KnownTime(frame.pts),
                               .time = KnownTime(frame.best_effort_timestamp)};
#ifdef AV_FRAME_FLAG_INTERLACED  // From FFmpeg 6.1.
  arrival.duration = frame.duration;
  arrival.interlaced = (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
#elif LIBAVUTIL_VERSION_MAJOR >= 58
  arrival.duration = frame.duration;
  arrival.interlaced = frame.interlaced_frame != 0;
#else
  arrival.duration = frame.pkt_duration;
  arrival.interlaced = frame.interlaced_frame != 0;
#endif
  return arrival;
}

// FFmpeg takes 4 kB for each NAL unit, however small it is. `length_bytes` is 0 where start codes
// part them.
void CheckUnitCount(std::string_view data, int length_bytes) {
  constexpr int kMostUnits = 4096;
  int units = 0;
  for (size_t at = 2; (at = data.find('\1', at)) != std::string_view::npos; ++at)
    units += data[at - 1] == 0 && data[at - 2] == 0 ? 1 : 0;
  int prefixed = 0;
  for (size_t at = 0, size = 1; length_bytes > 0 && size > 0 && at + length_bytes <= data.size();
       at += size, ++prefixed) {
    size = 0;
    for (int i = 0; i < length_bytes; ++i) size = size << 8 | static_cast<uint8_t>(data[at++]);
  }
  if (std::max(units, prefixed) > kMostUnits)
    throw LimitError("a packet of the video has over {} NAL units", kMostUnits);
}

// Frames wait for those that they refer to, and the analysis comes in bursts, so only a deep queue
// keeps every core busy. A decoder that has just a share of the machine must not take more.
int ThreadsFor(int cores) {
  constexpr int kMostThreads = 16;
  return cores > 1 && cores >= AvailableCores() ? kMostThreads : std::min(cores, kMostThreads);
}

// Frames may outlive their decoder, so they share the count.
using ByteCount = std::shared_ptr<std::atomic<int64_t>>;

// Adds `bytes` to `count` for as long as the frame's buffers are in use.
bool CountWhileAlive(AVFrame& frame, int64_t bytes, const ByteCount& count) {
  struct Counted {
    AVBufferRef* buffer;
    int64_t bytes;
    ByteCount count;
  };
  const auto release = [](void* opaque, uint8_t* /*data*/) {
    const std::unique_ptr<Counted> gone(static_cast<Counted*>(opaque));
    *gone->count -= gone->bytes;
    av_buffer_unref(&gone->buffer);
  };
  auto* counted = new (std::nothrow) Counted{frame.buf[0], bytes, count};
  if (counted == nullptr) return false;
  AVBufferRef* wrapper =
      av_buffer_create(frame.buf[0]->data, frame.buf[0]->size, release, counted, 0);
  if (wrapper == nullptr) {
    delete counted;
    return false;
  }
  *count += bytes;
  frame.buf[0] = wrapper;
  return true;
}

}  // namespace

class VideoDecoder::Impl {
 public:
  Impl(const VideoFormat& format, DecodeOptions options, int cores)
      : format_(format),
        options_(std::move(options)),
        threads_(ThreadsFor(cores)),
        times_(format.time_base),
        ledger_(format),
        converter_(IsPictureCodec(format.codec)) {
    if (format.time_base.numerator <= 0 || format.time_base.denominator <= 0) {
      throw Error("the video's time base is {}/{}; both parts must be positive",
                  format.time_base.numerator, format.time_base.denominator);
    }
    if (format.width > 0 && format.height > 0) options_.Check(format.width, format.height);
    CheckUnits(format.extra_data, {});
    if (threads_ > 1) trouble_.emplace(this);
    if (format.codec != "mjpeg") Open();
  }

  bool needs_one_thread(const Decoded& decoded) const {
    return trouble_ && (trouble_->was_seen() || !decoded.damage.empty());
  }

  void Decode(std::optional<Packet> packet, Decoded& decoded) {
    if (!packet || packet->frames_left_out > 0) {
      if (context_) {
        Exchange(nullptr, decoded);
        avcodec_flush_buffers(context_.get());
      }
      CollectMotionJpeg(0, decoded);
      ledger_.NoteDrained(packet ? packet->frames_left_out : 0);
    }
    // To FFmpeg an empty packet would mean the end of the stream.
    if (packet && !packet->data.empty()) {
      CheckUnits(packet->extra_data, packet->data);
      times_.Mend(*packet);
      if (!context_) return DecodeMotionJpeg(*packet, decoded);
      ledger_.NoteSent(*packet);
      Exchange(ToFfmpeg(*packet), decoded);
    }
    if (ledger_.TakeSilentLoss())
      decoded.damage = "the video is damaged: a frame cannot be decoded";
  }

 private:
  void CheckUnits(std::string_view extra_data, std::string_view data) {
    const bool is_hevc = format_.codec == "hevc";
    if (!is_hevc && format_.codec != "h264") return;
    // Where avcC and hvcC say how long a unit's length is. Start codes begin with two zeros.
    if (const size_t at = is_hevc ? 21 : 4; extra_data.size() > at) {
      const bool has_start_codes = extra_data[0] == 0 && extra_data[1] == 0;
      length_bytes_ = has_start_codes ? 0 : 1 + (extra_data[at] & 3);
    }
    CheckUnitCount(extra_data, 0);
    CheckUnitCount(data, length_bytes_);
  }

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
    context_->thread_count = threads_;
#if LIBAVCODEC_VERSION_MAJOR < 60
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    // Otherwise each thread waits for this one to give it a buffer.
    context_->thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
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
  static bool Admit(AVCodecContext* context, int width, int height, int64_t held_bytes) {
    auto* self = static_cast<Impl*>(context->opaque);
    try {
      self->options_.Check(width, height, held_bytes);
    } catch (const Error&) {
      if (self->trouble_) {
        self->trouble_->Note();
        return false;
      }
      self->refusal_ = std::current_exception();
    }
    return !self->refusal_;
  }

  static AVPixelFormat AdmitFormat(AVCodecContext* context, const AVPixelFormat* formats) {
    const int64_t table_bytes = int64_t{4} * context->width * context->height;
    if (context->width > 0 && !Admit(context, context->width, context->height, table_bytes)) {
      return AV_PIX_FMT_NONE;
    }
    return avcodec_default_get_format(context, formats);
  }

  static int AdmitBuffer(AVCodecContext* context, AVFrame* frame, int flags) {
    const ByteCount& held = static_cast<Impl*>(context->opaque)->held_bytes_;
    const int64_t pixels = int64_t{frame->width} * frame->height;
    const int plane_bytes = av_image_get_buffer_size(static_cast<AVPixelFormat>(frame->format),
                                                     frame->width, frame->height, 64);
    // Each picture has motion tables and a converted copy; the decoder has tables of its own, and
    // the converter a plane for transparency.
    const int64_t bytes = std::max(plane_bytes, 0) + 2 * pixels;
    if (!Admit(context, frame->width, frame->height, *held + bytes + 2 * pixels))
      return AVERROR(ENOMEM);
    if (const int code = avcodec_default_get_buffer2(context, frame, flags); code < 0) return code;
    return CountWhileAlive(*frame, bytes, held) ? 0 : AVERROR(ENOMEM);
  }

  void Exchange(const AVPacket* packet, Decoded& decoded) {
    int code = avcodec_send_packet(context_.get(), packet);
    if (code < 0) ledger_.NoteDamage();
    // Good frames may wait behind a bad one, and the decoder takes no packet until they are read.
    constexpr int kMostFailures = 32;
    for (int failures = 0; failures < kMostFailures;) {
      FfmpegPointer<AVFrame> frame(av_frame_alloc());
      const int received = avcodec_receive_frame(context_.get(), frame.get());
      if (received == AVERROR(EAGAIN) || received == AVERROR_EOF) break;
      if (received < 0) {
        code = received;
        ledger_.NoteDamage();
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
    Orientation orientation;
    if (format_.display_matrix) {
      orientation = Orientation::FromDisplayMatrix(*format_.display_matrix);
    } else if (!IsPictureCodec(format_.codec)) {
      orientation = OrientationOf(*decoded);
    }
    const FrameLedger::Entry entry = ledger_.Enter(ArrivalOf(*decoded));
    return {.pixels = MakeUpright(stored, orientation, aspect, options_),
            .timestamp_us = entry.timestamp_us,
            .number = entry.number,
            .owner = std::move(decoded)};
  }

  // By the decoder of JPEG pictures, so that a frame gives one result however it travels.
  void DecodeMotionJpeg(const Packet& packet, Decoded& decoded) {
    if (packet.discard) return;
    const FrameLedger::Entry entry =
        ledger_.Enter({.time = packet.pts ? packet.pts : packet.dts, .duration = packet.duration});
    if (threads_ == 1) return decoded.frames.push_back(DecodeJpegFrame(packet.data, entry));
    jpeg_frames_.push_back(std::async(
        std::launch::async,
        [this, entry, data = std::string(packet.data)] { return DecodeJpegFrame(data, entry); }));
    CollectMotionJpeg(threads_ - 1, decoded);
  }

  void CollectMotionJpeg(size_t most_left, Decoded& decoded) {
    while (jpeg_frames_.size() > most_left) {
      std::future<Frame> frame = std::move(jpeg_frames_.front());
      jpeg_frames_.pop_front();
      decoded.frames.push_back(frame.get());
    }
  }

  Frame DecodeJpegFrame(std::string_view data, FrameLedger::Entry entry) const {
    StoredPicture stored = DecodeJpeg(data, options_);
    // Capture cards store each field as a JPEG of its own, and this is the first.
    if (2 * stored.pixels.rows == format_.height) {
      options_.Check(stored.pixels.cols, format_.height);
      cv::resize(stored.pixels, stored.pixels, {}, 1, 2);
    }
    if (format_.display_matrix) {
      stored.orientation = Orientation::FromDisplayMatrix(*format_.display_matrix);
    }
    return {
        .pixels = MakeUpright(stored.pixels, stored.orientation, format_.pixel_aspect, options_),
        .timestamp_us = entry.timestamp_us,
        .number = entry.number};
  }

  VideoFormat format_;
  DecodeOptions options_;
  int threads_;
  // Only with several threads.
  std::optional<DecoderTrouble> trouble_;
  RisingTimes times_;
  FrameLedger ledger_;
  int length_bytes_ = 0;
  ByteCount held_bytes_ = std::make_shared<std::atomic<int64_t>>(0);
  FfmpegPointer<AVPacket> packet_{av_packet_alloc()};
  PixelConverter converter_;
  std::exception_ptr refusal_;
  // Last, so that their threads end before what they use.
  FfmpegPointer<AVCodecContext> context_;
  std::deque<std::future<Frame>> jpeg_frames_;
};

VideoDecoder::VideoDecoder(const VideoFormat& format, DecodeOptions options, int cores)
    : impl_(std::make_unique<Impl>(format, std::move(options), cores)) {}

VideoDecoder::~VideoDecoder() = default;

Decoded VideoDecoder::Decode(const std::optional<Packet>& packet) {
  Decoded decoded;
  try {
    impl_->Decode(packet, decoded);
  } catch (const BusyError&) {
    throw;
  } catch (const LimitError& error) {
    // With several threads, the frames before it have not all been given yet.
    decoded.damage = error.what();
    if (!impl_->needs_one_thread(decoded)) throw;
  } catch (const Error& error) {
    decoded.damage = error.what();
  }
  if (impl_->needs_one_thread(decoded)) throw NeedsOneThread();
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

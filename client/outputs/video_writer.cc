#include "client/outputs/video_writer.h"

extern "C" {
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
}

#include "core/base/error.h"
#include "core/media/ffmpeg.h"

namespace mien {
namespace {

constexpr AVRational kTimeBase = {1, 90'000};
constexpr const char* kCannotWrite = "cannot write the overlay";

struct OutputCloser {
  void operator()(AVFormatContext* context) const {
    avio_closep(&context->pb);
    avformat_free_context(context);
  }
};

}  // namespace

class VideoWriter::Impl {
 public:
  Impl(const Path& path, cv::Size size, bool png) {
    SilenceFfmpeg();
    OpenEncoder(size, png);
    AVFormatContext* context = nullptr;
    CheckFfmpeg(
        avformat_alloc_output_context2(&context, nullptr, png ? "image2pipe" : "mp4", nullptr),
        kCannotWrite);
    output_.reset(context);
    stream_ = avformat_new_stream(context, nullptr);
    stream_->time_base = kTimeBase;
    CheckFfmpeg(avcodec_parameters_from_context(stream_->codecpar, encoder_.get()), kCannotWrite);
    CheckFfmpeg(avio_open(&context->pb, ("file:" + path.string()).c_str(), AVIO_FLAG_WRITE),
                kCannotWrite);
    CheckFfmpeg(avformat_write_header(context, nullptr), kCannotWrite);
  }

  void Write(const cv::Mat3b& pixels, int64_t timestamp_us) {
    scaler_.reset(sws_getCachedContext(scaler_.release(), pixels.cols, pixels.rows,
                                       AV_PIX_FMT_BGR24, encoder_->width, encoder_->height,
                                       encoder_->pix_fmt, SWS_BILINEAR, nullptr, nullptr, nullptr));
    if (!scaler_) throw Error("{}: the picture is {}x{}", kCannotWrite, pixels.cols, pixels.rows);
    const FfmpegPointer<AVFrame> frame(av_frame_alloc());
    frame->format = encoder_->pix_fmt;
    frame->width = encoder_->width;
    frame->height = encoder_->height;
    CheckFfmpeg(av_frame_get_buffer(frame.get(), 0), kCannotWrite);
    const std::array<const uint8_t*, 4> planes = {pixels.data};
    const std::array<int, 4> strides = {static_cast<int>(pixels.step)};
    sws_scale(scaler_.get(), planes.data(), strides.data(), 0, pixels.rows, frame->data,
              frame->linesize);
    const int64_t pts =
        std::max(last_pts_ + 1, av_rescale_q(timestamp_us, {1, 1'000'000}, kTimeBase));
    if (last_pts_ >= 0) frame_ticks_ = pts - last_pts_;
    frame->pts = last_pts_ = pts;
    Encode(frame.get());
  }

  void Finish() {
    Encode(nullptr);
    CheckFfmpeg(av_write_trailer(output_.get()), kCannotWrite);
    CheckFfmpeg(avio_closep(&output_->pb), kCannotWrite);
  }

 private:
  void OpenEncoder(cv::Size size, bool png) {
    const AVCodec* codec = avcodec_find_encoder(png ? AV_CODEC_ID_PNG : AV_CODEC_ID_H264);
    if (codec == nullptr) throw Error("this FFmpeg has no H.264 encoder");
    encoder_.reset(avcodec_alloc_context3(codec));
    // 4:2:0 needs even sides.
    encoder_->width = png ? size.width : (size.width + 1) & ~1;
    encoder_->height = png ? size.height : (size.height + 1) & ~1;
    encoder_->pix_fmt = png ? AV_PIX_FMT_RGB24 : AV_PIX_FMT_YUV420P;
    // libswscale's matrix. Untagged, players would take another for large frames.
    if (!png) encoder_->colorspace = AVCOL_SPC_SMPTE170M;
    encoder_->time_base = kTimeBase;
    encoder_->framerate = {30, 1};
    encoder_->thread_count = 0;
    encoder_->max_b_frames = 0;
    encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    // x264 keeps a constant quality. Others keep a rate, and their own is far too low.
    if (!png && std::string_view(codec->name) != "libx264")
      encoder_->bit_rate = int64_t{6} * size.area();
    av_opt_set(encoder_->priv_data, "preset", "ultrafast", 0);
    CheckFfmpeg(avcodec_open2(encoder_.get(), codec, nullptr), kCannotWrite);
  }

  void Encode(const AVFrame* frame) {
    CheckFfmpeg(avcodec_send_frame(encoder_.get(), frame), kCannotWrite);
    const FfmpegPointer<AVPacket> packet(av_packet_alloc());
    while (true) {
      const int code = avcodec_receive_packet(encoder_.get(), packet.get());
      if (code == AVERROR(EAGAIN) || code == AVERROR_EOF) return;
      CheckFfmpeg(code, kCannotWrite);
      // Without a duration the last frame would be cut off.
      packet->duration = frame_ticks_;
      av_packet_rescale_ts(packet.get(), kTimeBase, stream_->time_base);
      CheckFfmpeg(av_interleaved_write_frame(output_.get(), packet.get()), kCannotWrite);
    }
  }

  FfmpegPointer<AVCodecContext> encoder_;
  FfmpegPointer<SwsContext> scaler_;
  std::unique_ptr<AVFormatContext, OutputCloser> output_;
  AVStream* stream_ = nullptr;
  int64_t last_pts_ = -1;
  int64_t frame_ticks_ = kTimeBase.den / 30;
};

VideoWriter::VideoWriter(const Path& path, cv::Size size, bool png)
    : impl_(std::make_unique<Impl>(path, size, png)) {}
VideoWriter::~VideoWriter() = default;
void VideoWriter::Write(const cv::Mat3b& pixels, int64_t timestamp_us) {
  impl_->Write(pixels, timestamp_us);
}
void VideoWriter::Finish() { impl_->Finish(); }

}  // namespace mien

#include "client/inputs/video_sender.h"

#include "core/session/messages.h"

namespace mien {

void SetRawPicture(const cv::Mat1b& grey, v1::Picture& picture) {
  v1::RawPixels& raw = *picture.mutable_raw();
  raw.set_format(v1::PIXEL_FORMAT_GREY);
  raw.set_width(grey.cols);
  raw.set_height(grey.rows);
  raw.mutable_data()->resize(grey.total());
  grey.copyTo(cv::Mat(grey.size(), CV_8U, raw.mutable_data()->data()));
}

VideoSender::VideoSender(Backend& backend, v1::StreamConfig config, const VideoFormat& format,
                         sdk::ResultHandler handle)
    : time_base_(format.time_base), selector_(FromMessage(config.selection())) {
  if (std::optional<v1::VideoFormat> video = ToMessage(format)) {
    *config.mutable_video() = *std::move(video);
  } else {
    frames_.emplace(format, selector_);
    config.clear_selection();
  }
  stream_ = backend.Open(std::move(config), std::move(handle));
}

double VideoSender::SecondsTo(const Packet& packet) {
  const std::optional<int64_t> time = packet.dts ? packet.dts : packet.pts;
  if (!time || packet.discard) return 0;
  // Frames count from the first one that is shown, which is no earlier than this.
  if (!first_time_) first_time_ = packet.pts.value_or(*time);
  return static_cast<double>(ToMicroseconds(
             static_cast<double>(*time) - static_cast<double>(*first_time_), time_base_)) /
         1e6;
}

bool VideoSender::Send(const Packet& packet) {
  // More than any reordering, and than the frames that a start between key frames loses.
  constexpr double kMarginSeconds = 12;
  if ((frames_ && frames_->is_past_end()) ||
      selector_.IsPastEnd(std::llround(1e6 * (SecondsTo(packet) - kMarginSeconds))))
    return false;
  if (frames_) {
    Decode(packet);
  } else {
    ToMessage(packet, request_);
    stream_->Send(request_);
  }
  return true;
}

void VideoSender::Finish() {
  if (frames_) Decode(std::nullopt);
  stream_->Finish();
}

void VideoSender::Decode(const std::optional<Packet>& packet) {
  std::string damage = frames_->Decode(packet, [this](const Frame& frame, bool selected) {
    if (!selected) return;
    v1::Picture& picture = *request_.mutable_picture();
    picture.set_id(frame.number);
    picture.set_timestamp_us(frame.timestamp_us);
    SetRawPicture(frame.pixels, picture);
    stream_->Send(request_);
  });
  if (damage_.empty()) damage_ = std::move(damage);
}

}  // namespace mien

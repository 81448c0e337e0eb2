#include "client/inputs/video_sender.h"

#include "core/base/error.h"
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

VideoSender::VideoSender(Backend& backend, v1::StreamConfig config, const Demuxer& source,
                         sdk::ResultHandler handle, int cores)
    : source_(source),
      selector_(FromMessage(config.selection())),
      end_us_(config.selection().end_us()),
      ends_at_damage_(!config.live() && !source.has_times()) {
  if (std::optional<v1::VideoFormat> video = ToMessage(source.format())) {
    *config.mutable_video() = *std::move(video);
  } else {
    frames_.emplace(source.format(), selector_, DecodeOptions(), cores);
    config.clear_selection();
  }
  const auto hand_on = [this, handle = std::move(handle)](const v1::FrameResult& result) {
    if (is_damaged_ && !frames_) return;
    if (ends_at_damage_ && !result.error().empty()) is_damaged_ = true;
    handle(result);
  };
  stream_ = backend.Open(std::move(config), hand_on, cores);
}

double VideoSender::SecondsTo(const Packet& packet) {
  const std::optional<int64_t> time = packet.dts ? packet.dts : packet.pts;
  if (!time || packet.discard) return 0;
  // Frames count from the first one that is shown, which is no earlier than this.
  if (!first_time_) first_time_ = packet.pts.value_or(*time);
  return static_cast<double>(
             ToMicroseconds(static_cast<double>(*time) - static_cast<double>(*first_time_),
                            source_.format().time_base)) /
         1e6;
}

bool VideoSender::Send(const Packet& packet) {
  // More than any reordering, and than the frames that a start between key frames loses.
  constexpr double kMarginSeconds = 12;
  const double seconds = SecondsTo(packet);
  if (is_damaged_ || (frames_ && frames_->is_past_end()) ||
      selector_.IsPastEnd(std::llround(1e6 * (seconds - kMarginSeconds)))) {
    return false;
  }
  if (const std::optional<int64_t> time = packet.pts ? packet.pts : packet.dts;
      time && !packet.discard) {
    const auto start = static_cast<double>(*time);
    const auto [earliest, latest] = shown_.value_or(std::pair(start, start));
    shown_ = {std::min(earliest, start),
              std::max(latest, start + static_cast<double>(packet.duration))};
  }
  if (frames_) {
    Decode(packet);
  } else {
    ToMessage(packet, request_);
    stream_->Send(request_);
  }
  return true;
}

std::optional<int64_t> VideoSender::EndMicroseconds() const {
  if (!shown_) return std::nullopt;
  return ToMicroseconds(shown_->second - shown_->first, source_.format().time_base);
}

void VideoSender::Finish() {
  if (frames_ && !is_damaged_) Decode(std::nullopt);
  stream_->Finish();
  try {
    // The demuxer throws its damage only at its end, which a selection may not reach.
    if (end_us_ > 0) source_.CheckBefore(end_us_);
  } catch (const Error& error) {
    damage_ = error.what();
  }
}

void VideoSender::Decode(const std::optional<Packet>& packet) {
  if (!frames_) return;
  std::string damage = frames_->Decode(packet, [this](const Frame& frame, bool selected) {
    if (!selected) return;
    v1::Picture& picture = *request_.mutable_picture();
    picture.set_id(frame.number);
    picture.set_timestamp_us(frame.timestamp_us);
    SetRawPicture(frame.pixels, picture);
    stream_->Send(request_);
  });
  if (ends_at_damage_ && !damage.empty()) is_damaged_ = true;
  if (damage_.empty()) damage_ = std::move(damage);
}

}  // namespace mien

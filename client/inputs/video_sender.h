#pragma once

#include "client/inputs/backend.h"
#include "core/session/video_frames.h"

namespace mien {

void SetRawPicture(const cv::Mat1b& grey, v1::Picture& picture);

// One stream of one video. Packets go as they are if the service decodes their codec; otherwise
// they are decoded here and go as grey frames. The results are the same in kind either way.
class VideoSender {
 public:
  VideoSender(Backend& backend, v1::StreamConfig config, const VideoFormat& format,
              sdk::ResultHandler handle);

  sdk::Stream& stream() { return *stream_; }
  // Seconds from the first packet to this one, by their decoding times.
  double SecondsTo(const Packet& packet);
  // False, without sending it, once the packets are past the selection's end.
  bool Send(const Packet& packet);
  void Finish();
  // Of the first packet that could not be decoded here.
  const std::string& damage() const { return damage_; }

 private:
  void Decode(const std::optional<Packet>& packet);

  Fraction time_base_;
  FrameSelector selector_;
  std::optional<int64_t> first_time_;
  // Only if the packets are decoded here.
  std::optional<VideoFrames> frames_;
  std::string damage_;
  v1::AnalyzeRequest request_;
  std::unique_ptr<sdk::Stream> stream_;
};

}  // namespace mien

#pragma once

#include <atomic>

#include "client/inputs/backend.h"
#include "core/demux/demuxer.h"
#include "core/session/video_frames.h"

namespace mien {

void SetRawPicture(const cv::Mat1b& grey, v1::Picture& picture);

// One stream of one video. Packets go as they are if the service decodes their codec; otherwise
// they are decoded here and go as grey frames. The results are the same in kind either way.
class VideoSender {
 public:
  VideoSender(Backend& backend, v1::StreamConfig config, const Demuxer& source,
              sdk::ResultHandler handle, int cores = 1);

  sdk::Stream& stream() { return *stream_; }
  // Seconds from the first packet to this one, by their decoding times.
  double SecondsTo(const Packet& packet);
  // False, without sending it, once the packets are past the selection's end, or their times
  // can no longer be known.
  bool Send(const Packet& packet);
  void Finish();
  // When the packets so far end, by their presentation times.
  std::optional<int64_t> EndMicroseconds() const;
  // Of the first packet that was missing, or could not be decoded here.
  const std::string& damage() const { return damage_; }

 private:
  void Decode(const std::optional<Packet>& packet);

  const Demuxer& source_;
  FrameSelector selector_;
  int64_t end_us_;
  // Where times come from counting frames, a lost one would misplace all that follow.
  bool ends_at_damage_;
  std::atomic<bool> is_damaged_ = false;
  std::optional<int64_t> first_time_;
  // The earliest and the latest time that the packets show, in ticks.
  std::optional<std::pair<double, double>> shown_;
  // Only if the packets are decoded here.
  std::optional<VideoFrames> frames_;
  std::string damage_;
  v1::AnalyzeRequest request_;
  std::unique_ptr<sdk::Stream> stream_;
};

}  // namespace mien

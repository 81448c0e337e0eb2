#pragma once

#include "core/analysis/analyzer.h"
#include "core/media/frame_selection.h"
#include "core/media/video_decoder.h"
#include "mien/v1/analysis.pb.h"
#include "server/stream/metrics.h"

namespace mien {

using FrameResults = google::protobuf::RepeatedPtrField<v1::FrameResult>;

// The work of one call: inputs in, results out, on the caller's thread. The server and the
// embedded client both run it, which is why they give the same numbers.
class Processor {
 public:
  // `admit` is DecodeOptions::admit. Throws if the configuration is wrong.
  Processor(Model::Handle model, const v1::StreamConfig& config, const Limits& limits,
            std::function<void(int64_t)> admit = {});

  const v1::StreamInfo& info() const { return info_; }

  // A bad input gets a result with an error. What must end the stream is thrown.
  Tally Process(const v1::AnalyzeRequest& request, bool drop, FrameResults& results);
  // The frames that the decoder still holds.
  Tally Finish(FrameResults& results);
  // Throws if the picture is bad.
  Tally AnalyzePicture(const v1::Picture& picture, v1::FrameResult& result);

 private:
  Tally ProcessPicture(const v1::Picture& picture, bool drop, FrameResults& results);
  // No packet drains the decoder.
  Tally ProcessPacket(const std::optional<Packet>& packet, bool drop, FrameResults& results);
  void Analyze(const Frame& frame, v1::FrameResult& result, Tally& tally);

  v1::Options options_;
  DecodeOptions decoding_;
  Analyzer analyzer_;
  FrameSelector selector_;
  std::unique_ptr<VideoDecoder> decoder_;
  v1::StreamInfo info_;
  bool past_end_ = false;
};

}  // namespace mien

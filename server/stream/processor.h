#pragma once

#include "core/session/session_setup.h"
#include "server/stream/metrics.h"

namespace mien {

using FrameResults = google::protobuf::RepeatedPtrField<v1::FrameResult>;

// A Session under the server's limits.
class Processor {
 public:
  // `admit` is DecodeOptions::admit. Throws if the configuration is wrong.
  Processor(ModelHandle model, const v1::StreamConfig& config, const Limits& limits,
            std::function<void(int64_t)> admit = {});

  const v1::StreamInfo& info() const { return info_; }

  Tally Process(const v1::AnalyzeRequest& request, bool drop, FrameResults& results);
  Tally Finish(FrameResults& results);
  Tally AnalyzePicture(const v1::Picture& picture, v1::FrameResult& result);

 private:
  Tally Hand(const WorkDone& work, FrameResults& results);

  Session session_;
  v1::StreamInfo info_;
  v1::AnalyzeResponse out_;
};

}  // namespace mien

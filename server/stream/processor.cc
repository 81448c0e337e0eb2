#include "server/stream/processor.h"

#include "server/stream/messages.h"

namespace mien {

Processor::Processor(ModelHandle model, const v1::StreamConfig& config, const Limits& limits,
                     std::function<void(int64_t)> admit)
    : session_(std::move(model), config,
               {.decoding = {.max_pixels = limits.pixels, .admit = std::move(admit)},
                .max_faces = limits.faces}) {
  *info_.mutable_model() = session_.model_info();
  *info_.mutable_limits() = ToMessage(limits);
}

Tally Processor::Process(const v1::AnalyzeRequest& request, bool drop, FrameResults& results) {
  return Hand(session_.Process(request, out_, drop), results);
}

Tally Processor::Finish(FrameResults& results) { return Hand(session_.Finish(out_), results); }

Tally Processor::AnalyzePicture(const v1::Picture& picture, v1::FrameResult& result) {
  FrameResults results;
  const Tally tally = Hand(session_.Process(picture, out_), results);
  result = results[0];
  return tally;
}

Tally Processor::Hand(const WorkDone& work, FrameResults& results) {
  results.MergeFrom(out_.results());
  out_.Clear();
  return {work.frames, work.faces,          work.dropped,
          work.errors, work.decode_seconds, work.analysis_seconds};
}

}  // namespace mien

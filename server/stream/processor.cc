#include "server/stream/processor.h"

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "server/stream/messages.h"

namespace mien {
namespace {

AnalyzerOptions ReadConfig(const v1::StreamConfig& config, const Limits& limits) {
  AnalyzerOptions options = FromMessage(config.options(), limits);
  options.still_pictures = config.unrelated_pictures();
  return options;
}

}  // namespace

Processor::Processor(Model::Handle model, const v1::StreamConfig& config, const Limits& limits,
                     std::function<void(int64_t)> admit)
    : options_(config.options()),
      decoding_{.max_pixels = limits.pixels, .admit = std::move(admit)},
      analyzer_(std::move(model), ReadConfig(config, limits)),
      selector_(FromMessage(config.selection())) {
  if (config.has_video())
    decoder_ = std::make_unique<VideoDecoder>(FromMessage(config.video()), decoding_);
  *info_.mutable_model() = ToMessage(analyzer_);
  *info_.mutable_limits() = ToMessage(limits);
}

Tally Processor::Process(const v1::AnalyzeRequest& request, bool drop, FrameResults& results) {
  if (decoder_ && request.has_packet())
    return ProcessPacket(FromMessage(request.packet()), drop, results);
  if (decoder_ && request.has_jump())
    return ProcessPacket(FromMessage(request.jump()), drop, results);
  if (!decoder_ && request.has_picture()) return ProcessPicture(request.picture(), drop, results);
  throw Error("after a config {} `video`, every message must be a {}",
              decoder_ ? "with" : "without", decoder_ ? "packet" : "picture");
}

Tally Processor::Finish(FrameResults& results) {
  return decoder_ ? ProcessPacket(std::nullopt, false, results) : Tally();
}

Tally Processor::AnalyzePicture(const v1::Picture& picture, v1::FrameResult& result) {
  result.set_id(picture.id());
  result.set_timestamp_us(picture.timestamp_us());
  const Stopwatch watch;
  Frame frame = FromMessage(picture, decoding_);
  frame.timestamp_us = picture.timestamp_us();
  Tally tally{.decode_seconds = watch.Seconds()};
  Analyze(frame, result, tally);
  return tally;
}

Tally Processor::ProcessPicture(const v1::Picture& picture, bool drop, FrameResults& results) {
  if (!selector_.Takes(picture.timestamp_us())) return {};
  v1::FrameResult& result = *results.Add();
  if (drop) {
    result.set_id(picture.id());
    result.set_timestamp_us(picture.timestamp_us());
    result.set_dropped(true);
    return {.dropped = 1};
  }
  try {
    return AnalyzePicture(picture, result);
  } catch (const BusyError&) {
    results.RemoveLast();
    throw;
  } catch (const Error& error) {
    result.set_error(error.what());
    return {.errors = 1};
  }
}

Tally Processor::ProcessPacket(const std::optional<Packet>& packet, bool drop,
                               FrameResults& results) {
  if (past_end_) return {};
  const Stopwatch watch;
  const Decoded decoded = decoder_->Decode(packet);
  Tally tally{.decode_seconds = watch.Seconds()};
  for (const Frame& frame : decoded.frames) {
    past_end_ = selector_.IsPastEnd(frame.timestamp_us);
    if (!selector_.Takes(frame.timestamp_us)) continue;
    v1::FrameResult result;
    result.set_id(frame.number);
    result.set_timestamp_us(frame.timestamp_us);
    result.set_dropped(drop);
    if (drop) {
      ++tally.dropped;
    } else {
      Analyze(frame, result, tally);
    }
    results.Add(std::move(result));
  }
  if (!decoded.damage.empty()) {
    results.Add()->set_error(decoded.damage);
    ++tally.errors;
  }
  return tally;
}

void Processor::Analyze(const Frame& frame, v1::FrameResult& result, Tally& tally) {
  const Stopwatch watch;
  result.set_width(frame.pixels.cols);
  result.set_height(frame.pixels.rows);
  for (const FaceResult& face : analyzer_.Analyze(frame))
    ToMessage(face, analyzer_, options_, *result.add_faces());
  if (const Overlooked& missed = analyzer_.overlooked(); missed.face_pixels + missed.turn_deg > 0) {
    result.mutable_overlooked()->set_face_pixels(missed.face_pixels);
    result.mutable_overlooked()->set_turn_deg(missed.turn_deg);
  }
  ++tally.frames;
  tally.faces += result.faces_size();
  tally.analysis_seconds += watch.Seconds();
}

}  // namespace mien

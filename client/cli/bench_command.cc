#include <deque>
#include <thread>

#include "client/cli/commands.h"
#include "client/inputs/video_sender.h"
#include "common/console.h"
#include "common/csv_row.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/demux/frame_reader.h"
#include "core/media/jpeg.h"
#include "core/session/messages.h"

namespace mien {
namespace {

using Clock = std::chrono::steady_clock;

// The start of a clip, held ready so that the load costs little to make.
struct Load {
  v1::StreamConfig config;
  std::vector<v1::AnalyzeRequest> requests;
};

Load ReadLoad(const BenchArguments& arguments) {
  constexpr size_t kMostBytes = 256 << 20;
  Load load;
  load.config.set_live(!arguments.every_frame);
  load.config.mutable_options()->set_model(arguments.connection.model);
  Demuxer demuxer(arguments.clip);
  FrameReader reader(demuxer);
  if (arguments.send == "packets") {
    const std::optional<v1::VideoFormat> video = ToMessage(demuxer.format());
    if (!video)
      throw UsageError("the server does not decode {}; give --send jpeg", demuxer.format().codec);
    *load.config.mutable_video() = *video;
    load.config.mutable_video()->mutable_time_base()->set_numerator(1);
    load.config.mutable_video()->mutable_time_base()->set_denominator(1'000'000);
  }
  for (size_t bytes = 0; bytes < kMostBytes; bytes += load.requests.back().ByteSizeLong()) {
    if (load.config.has_video()) {
      const std::optional<Packet> packet = demuxer.Next();
      if (!packet) break;
      ToMessage({.data = packet->data, .key = packet->key}, load.requests.emplace_back());
      continue;
    }
    const std::optional<Frame> frame = reader.Next();
    if (!frame) break;
    v1::Picture& picture = *load.requests.emplace_back().mutable_picture();
    arguments.send == "raw" ? SetRawPicture(frame->pixels, picture)
                            : picture.set_encoded(EncodeJpeg(frame->pixels, 85));
  }
  if (load.requests.empty()) throw Error("{} has no frames", arguments.clip.string());
  return load;
}

struct StreamOutcome {
  // Of the frames after its first second, from when each was due to be sent.
  std::vector<double> latencies_ms;
  int64_t frames = 0;
  // Those that came while every stream was running.
  int64_t frames_at_full_load = 0;
  int64_t dropped = 0;
  int64_t errors = 0;
  std::optional<double> refused_after_ms;
  std::string failure;
};

Clock::time_point After(Clock::time_point start, double seconds) {
  return start +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

StreamOutcome RunStream(const BenchArguments& arguments, const Load& load, Clock::time_point start,
                        Clock::time_point full_load) {
  StreamOutcome outcome;
  const sdk::Client client = Connect(arguments.connection);
  std::this_thread::sleep_until(start);
  const Stopwatch opening;
  const Clock::time_point end = After(full_load, arguments.seconds);
  const auto due = [&](uint64_t frame) {
    return After(start, static_cast<double>(frame) / arguments.fps);
  };
  std::unique_ptr<sdk::Stream> stream;
  try {
    stream = client.Open(load.config, [&](const v1::FrameResult& result) {
      const Clock::time_point now = Clock::now();
      if (!result.error().empty() || result.dropped()) {
        ++(result.dropped() ? outcome.dropped : outcome.errors);
        return;
      }
      ++outcome.frames;
      if (now >= full_load && now < end) ++outcome.frames_at_full_load;
      if (static_cast<double>(result.id()) > arguments.fps) {
        outcome.latencies_ms.push_back(
            std::chrono::duration<double, std::milli>(now - due(result.id() - 1)).count());
      }
    });
    for (uint64_t frame = 0; std::max(due(frame), Clock::now()) < end; ++frame) {
      v1::AnalyzeRequest request = load.requests[frame % load.requests.size()];
      const int64_t time_us = std::llround(1e6 * static_cast<double>(frame) / arguments.fps);
      if (request.has_packet()) {
        request.mutable_packet()->set_dts(time_us);
      } else {
        request.mutable_picture()->set_id(frame + 1);
        request.mutable_picture()->set_timestamp_us(time_us);
      }
      std::this_thread::sleep_until(due(frame));
      stream->Send(request);
    }
    stream->Finish();
  } catch (const sdk::RpcError& error) {
    outcome.failure = error.what();
    if (outcome.frames == 0 && error.code() == grpc::UNAVAILABLE)
      outcome.refused_after_ms = 1000 * opening.Seconds();
  }
  stream.reset();
  return outcome;
}

std::string BenchTable(const BenchArguments& arguments,
                       const std::vector<StreamOutcome>& outcomes) {
  StreamOutcome all;
  int64_t refused = 0;
  int64_t failed = 0;
  for (const StreamOutcome& outcome : outcomes) {
    all.latencies_ms.insert(all.latencies_ms.end(), outcome.latencies_ms.begin(),
                            outcome.latencies_ms.end());
    all.frames += outcome.frames;
    all.frames_at_full_load += outcome.frames_at_full_load;
    all.dropped += outcome.dropped;
    all.errors += outcome.errors;
    all.refused_after_ms = std::max(all.refused_after_ms, outcome.refused_after_ms);
    if (!outcome.failure.empty()) ++(outcome.refused_after_ms ? refused : failed);
  }
  std::ranges::sort(all.latencies_ms);
  std::string table;
  CsvRow(table).Names(
      "streams,refused,failed,frames,dropped,errors,frames_per_second,p50_ms,p90_ms,p99_ms,max_ms,"
      "slowest_refusal_ms");
  {
    CsvRow row(table);
    row.Integer(arguments.streams)
        .Integer(refused)
        .Integer(failed)
        .Integer(all.frames)
        .Integer(all.dropped)
        .Integer(all.errors);
    row.Number(static_cast<double>(all.frames_at_full_load) / arguments.seconds, 1);
    for (const size_t percent : {50, 90, 99, 100}) {
      row.Number(all.latencies_ms.empty()
                     ? NAN
                     : all.latencies_ms[(all.latencies_ms.size() - 1) * percent / 100],
                 1);
    }
    row.Number(all.refused_after_ms, 1);
  }
  return table;
}

}  // namespace

void RunBench(const BenchArguments& arguments) {
  const Load load = ReadLoad(arguments);
  Connect(arguments.connection).ListModels();
  std::vector<StreamOutcome> outcomes(arguments.streams);
  const Clock::time_point start = After(Clock::now(), 0.1);
  const Clock::time_point full_load =
      After(start, arguments.stagger_seconds * (arguments.streams - 1));
  ParallelFor(outcomes.size(), arguments.streams, [&](size_t i) {
    // Cameras are not in step, so their frames are spread over the frame time.
    const double phase = static_cast<double>(i) / arguments.streams / arguments.fps;
    outcomes[i] = RunStream(
        arguments, load, After(start, arguments.stagger_seconds * static_cast<double>(i) + phase),
        full_load);
  });
  Print(BenchTable(arguments, outcomes));
  const auto failed =
      std::ranges::find_if_not(outcomes, &std::string::empty, &StreamOutcome::failure);
  if (failed != outcomes.end()) throw Error("not every stream was served: {}", failed->failure);
}

}  // namespace mien

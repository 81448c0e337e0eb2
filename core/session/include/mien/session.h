#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "mien/v1/analysis.pb.h"

// Mien's engine, without a server. analysis.proto describes the messages. A failure is thrown as a
// std::runtime_error that names its cause.
namespace mien {

class Model;
struct Packet;
struct SessionSetup;

// Any number of sessions may share one, on any threads.
using ModelHandle = std::shared_ptr<const Model>;

// Reads a .mien file.
ModelHandle LoadModel(const std::filesystem::path& bundle);

// A v1::Picture of raw pixels that are not copied. They need last only for the call.
struct PixelView {
  uint64_t id = 0;
  int64_t timestamp_us = 0;
  v1::PixelFormat format = v1::PIXEL_FORMAT_GREY;
  uint32_t width = 0;
  uint32_t height = 0;
  // Bytes from one row to the next. 0 means that rows are not padded.
  uint32_t stride = 0;
  std::span<const uint8_t> data;
};

// What one call came to, for metrics.
struct WorkDone {
  int frames = 0;
  int faces = 0;
  int dropped = 0;
  int errors = 0;
  double decode_seconds = 0;
  double analysis_seconds = 0;
};

// One stream: packets or pictures in; results, episodes and resting faces out. It decodes, selects
// frames, tracks faces and judges them. The server, the command line, Python and the trainer all
// run it, which is why they give the same numbers.
//
// One thread at a time. Each call does its work at once, and appends what it yields to `out`.
class Session {
 public:
  // Throws if the configuration is wrong. Its `options.model` and `live` are left to the caller.
  Session(ModelHandle model, const v1::StreamConfig& config);
  Session(ModelHandle model, const v1::StreamConfig& config, const SessionSetup& setup);
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  // With the AUs that were asked for, in the order of Face.action_units.
  const v1::ModelInfo& model_info() const;
  // The video is past the selection's end, so further packets yield nothing.
  bool is_past_end() const;

  // Any request after the config. A bad picture or packet gets a result with an error; only what
  // must end the stream is thrown. With `drop`, frames are reported as dropped and not analysed.
  WorkDone Process(const v1::AnalyzeRequest& request, v1::AnalyzeResponse& out, bool drop = false);
  WorkDone Process(const Packet& packet, v1::AnalyzeResponse& out, bool drop = false);
  // These throw at a bad picture, and the session goes on.
  WorkDone Process(const v1::Picture& picture, v1::AnalyzeResponse& out);
  WorkDone Process(const PixelView& pixels, v1::AnalyzeResponse& out);
  // Gives the frames that the decoder still holds, and ends the episodes that are under way.
  WorkDone Finish(v1::AnalyzeResponse& out);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mien

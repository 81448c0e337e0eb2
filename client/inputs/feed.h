#pragma once

#include "client/inputs/backend.h"
#include "client/inputs/input.h"

namespace mien {

// Where one input's results go. They come in order, each once, and none is an error.
struct ResultSink {
  sdk::ResultHandler result;
  // The share of a file that has been sent.
  std::function<void(double)> progress;
  // Of the model. It is filled in by the first stream.
  std::string checksum;
  // Live frames that never reached the service.
  int64_t unsent = 0;
  // When the last frame that was sent ends, selected or not, if that is known.
  std::optional<int64_t> end_us;
};

// A stream got another model than ResultSink::checksum, so earlier results must be thrown away.
struct ModelChanged {};

// Analyses a picture, a sequence or a video file, and sends it again if the server goes away. If
// part of it is damaged, the rest is analysed and then the cause is thrown. A video that is decoded
// in this process may use several `cores`.
void FeedFile(Backend& backend, const Input& input, const v1::StreamConfig& config,
              ResultSink& sink, int cores = 1);

// Analyses a live source until it ends or the program is told to stop. After a break, in the source
// or the server, it goes on from now with new face ids. A recording that comes through a pipe or a
// download is not opened again. Unless the config is `live` it drops nothing, and any loss is
// thrown at its end.
void FeedLive(Backend& backend, const Input& input, v1::StreamConfig config, ResultSink& sink);

}  // namespace mien

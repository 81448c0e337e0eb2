#pragma once

#include "mien/v1/analysis.pb.h"
#include "server/stream/engine.h"

namespace mien {

// Answers AnalyzeImage on a worker. `done` is called once, and the messages must last until then.
// The work is skipped if `is_cancelled` says so when its turn comes.
void StartImageCall(Engine& engine, const v1::AnalyzeImageRequest& request,
                    v1::AnalyzeImageResponse& response, std::function<bool()> is_cancelled,
                    std::function<void(const Ending&)> done);

}  // namespace mien

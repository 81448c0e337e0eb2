#pragma once

#include <functional>

#include "mien/session.h"

namespace mien {

// Runs a Session over a video file, on the calling thread. `handle` gets its results, episodes and
// resting faces as they come. If the file is damaged, the rest is analysed and then the cause is
// thrown.
void AnalyzeVideoFile(ModelHandle model, const std::filesystem::path& path,
                      const v1::StreamConfig& config,
                      const std::function<void(const v1::AnalyzeResponse&)>& handle);

}  // namespace mien

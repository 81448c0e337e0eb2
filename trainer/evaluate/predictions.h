#pragma once

#include "core/analysis/analyzer.h"
#include "trainer/data/recordings.h"

namespace mien {

// By AU number, then by manifest row; nothing where the row has no result.
using Predictions = std::map<int, std::vector<std::optional<ActionUnitResult>>>;

// Runs the manifest's faces through the code that serves. Each is a picture by itself, unless
// `as_video` is set: then a video, or one subject's pictures in one folder, is one stream.
Predictions Predict(const Model::Handle& model, const Manifest& manifest, bool as_video,
                    int threads, SkippedRows& skipped);

}  // namespace mien

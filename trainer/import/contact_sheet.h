#pragma once

#include <opencv2/core/mat.hpp>

#include "trainer/data/recordings.h"

namespace mien {

// A line of pictures for each AU: pairs of the rows just before and at a label's onset. Labels that
// are shifted in time or belong to another person show at a glance.
cv::Mat1b DrawOnsets(const Manifest& manifest, int threads, SkippedRows& skipped);

}  // namespace mien

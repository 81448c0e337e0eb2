#pragma once

#include "trainer/study/study.h"

namespace mien {

// A paired difference that the paper expects to be above `least`.
struct Contrast {
  std::string text;
  double least = 0;
  // NaN if the study lacks one of its sides.
  double difference = NAN;
  Interval interval;
};

struct Finding {
  // "holds" if every interval is above its least value, "does not hold" if any is below, and
  // otherwise "inconclusive" or "not tested".
  std::string_view Verdict() const;

  std::string claim;
  std::vector<Contrast> contrasts;
};

// The paper's eight findings, on this study's data.
std::vector<Finding> JudgeFindings(const Study& study);

}  // namespace mien

#pragma once

#include "trainer/study/study.h"

namespace mien {

// A paired difference that the paper expects to be above `least`.
struct Contrast {
  std::string text;
  double least = 0;
  // A difference that is nearer to `least` than this decides nothing.
  double margin = 0;
  // NaN if it was not tested. Then `text` says what the study lacks.
  double difference = NAN;
  Interval interval{NAN, NAN};
};

struct Finding {
  // "holds" if every interval is above its least value, "does not hold" if any is below, and
  // otherwise "inconclusive". Untested contrasts make it "holds in the part tested" or "not
  // tested".
  std::string_view Verdict() const;

  std::string claim;
  std::vector<Contrast> contrasts;
};

// The paper's eight findings, on this study's data.
std::vector<Finding> JudgeFindings(const Study& study);

}  // namespace mien

#pragma once

#include <limits>

#include "core/media/packet.h"

namespace mien {

// Shifts one stream's packets so that their times go on where recordings were joined or a clock
// was set: what follows such a step starts where the frame before it ends. Gaps stay as they are.
class RisingTimes {
 public:
  explicit RisingTimes(Fraction time_base);

  // A leap forward of more than `longest_gap_seconds` is a step too. True at a step.
  bool Mend(Packet& packet, double longest_gap_seconds = std::numeric_limits<double>::infinity());

 private:
  bool IsStep(const Packet& packet, double time, double longest_gap_seconds) const;

  double ticks_per_second_;
  double shift_ = 0;
  // Set for one packet after a step, in case that was only one wrong time.
  std::optional<double> shift_before_;
  // With the shift.
  std::optional<double> latest_;
  std::optional<double> last_dts_;
  double frame_ticks_;
};

}  // namespace mien

#pragma once

#include <cstdint>
#include <vector>

#include "core/face/face_network.h"

namespace mien {

// The different ways that one followed face has looked lately.
class Appearance {
 public:
  // Near 1 if the face has looked like this before, and far lower for another person.
  float ResemblanceTo(const FaceFit& fit, const Rules& rules) const;

  // Whether it has slowly become another person's, as in a dissolve. If so, the looks on the way
  // there are forgotten.
  bool HasFaded(const FaceFit& fit, int64_t time_us, const Rules& rules);

  void Learn(const FaceFit& fit, int64_t time_us, const Rules& rules);

 private:
  struct View {
    View(const FaceFit& fit, int64_t seen_us);

    float Resemblance(const View& other, const Rules& rules) const;

    int64_t time_us;
    cv::Point2f pose_deg;
    float lid_gap;
    bool covered;
    Look look;
    std::vector<float> expression;
  };

  // From the oldest. The last is of the last frame, however like the others.
  std::vector<View> views_;
  bool last_is_new_ = true;
  int64_t familiar_us_ = 0;
};

}  // namespace mien

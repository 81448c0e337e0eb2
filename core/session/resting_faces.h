#pragma once

#include <map>
#include <string>
#include <vector>

#include "mien/v1/analysis.pb.h"

namespace mien {

// Measures resting faces: each AU's median probability over the frames in which it was judged.
// The results must have been made with neither smoothing nor a baseline.
class RestingFaceMeter {
 public:
  void Add(const v1::FrameResult& result);
  // `region` is empty if there are none. Sets `error` if no face was seen, or it is unclear whose.
  v1::RestingFace Measure(const std::string& region) const;

 private:
  // Every `stride`th value, so that a long stretch takes bounded memory.
  struct Samples {
    void Add(float value);

    std::vector<float> kept;
    size_t seen = 0;
    size_t stride = 1;
  };

  // By region and AU.
  std::map<std::string, std::map<uint32_t, Samples>> samples_;
  bool several_faces_ = false;
};

}  // namespace mien

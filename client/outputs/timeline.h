#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "client/outputs/layout.h"

namespace mien {

// One input's AUs over time, for --report. Past `most_cells`, neighbouring steps are merged, so
// that the page stays small and quick however long the video is.
class Timeline {
 public:
  Timeline(const Layout& layout, size_t most_cells)
      : units_(layout.Units().size()), most_cells_(most_cells) {}

  void Add(const v1::FrameResult& result);
  nlohmann::json ToJson(const std::string& source) const;

 private:
  // A letter for each AU at each step, as timeline.js reads them.
  struct Track {
    size_t first_step = 0;
    std::string cells;
  };

  size_t StepAt(double seconds) const {
    return static_cast<size_t>(std::max(0.0, seconds / step_seconds_ + 0.01));
  }
  void Coarsen();

  size_t units_;
  size_t most_cells_;
  double step_seconds_ = 1.0 / 30;
  double last_seconds_ = 0;
  size_t cells_ = 0;
  std::map<std::string, Track> tracks_;
};

// `timelines` is an array of Timeline::ToJson.
std::string TimelinePage(const Layout& layout, const nlohmann::json& timelines);

}  // namespace mien

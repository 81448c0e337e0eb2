#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "common/tables/layout.h"
#include "core/base/files.h"

namespace mien {

// One input's AUs over time, for --report. Past `most_bytes`, neighbouring steps are merged, so
// that the page stays small and quick however long the video is.
class Timeline {
 public:
  Timeline(const Layout& layout, size_t most_bytes)
      : cell_bytes_(2 * layout.Units().size()), most_bytes_(most_bytes) {}

  void Add(const v1::FrameResult& result);
  // After the last Add.
  nlohmann::json ToJson(const std::string& source);

 private:
  using Bytes = std::vector<uint8_t>;

  // For each step, its AUs as common/web/track.js reads them, and the face's box.
  struct Track {
    size_t first_step = 0;
    size_t steps = 0;
    Bytes cells;
    Bytes boxes;
  };

  size_t StepAt(double seconds) const {
    return static_cast<size_t>(std::max(0.0, seconds / step_seconds_ + 0.01));
  }
  // Of the last frame, if it is as long as the one before.
  double EndSeconds() const { return last_seconds_ + frame_seconds_; }
  // Gives the track's step for that time.
  size_t MakeRoom(const Track& track, double seconds);
  void HoldUntil(Track& track, double seconds);
  // Merges into one of the track's steps, which must be its last or a later one.
  void Put(Track& track, size_t step, const uint8_t* cells, const uint8_t* box);
  void Coarsen();

  size_t cell_bytes_;
  size_t most_bytes_;
  double step_seconds_ = 1.0 / 30;
  double first_seconds_ = 0;
  double last_seconds_ = 0;
  double frame_seconds_ = 0;
  int64_t frames_ = 0;
  int64_t judged_frames_ = 0;
  std::pair<uint32_t, uint32_t> size_;
  size_t steps_of_all_ = 0;
  std::map<std::string, Track> tracks_;
  std::vector<std::string> in_view_;
};

// `timelines` is an array of Timeline::ToJson. Their recordings are linked from the page's `path`.
std::string TimelinePage(const Layout& layout, nlohmann::json timelines, const Path& path);

}  // namespace mien

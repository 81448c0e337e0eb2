#pragma once

#include <map>

#include "client/outputs/layout.h"

namespace mien {

// Follows each person's AUs through one input, for --events and --summary. An episode is a run of
// frames in which an AU is present on a face that can be judged. A frame lasts until the next.
class Episodes {
 public:
  static std::string EventsHeader();
  static std::string SummaryHeader();

  Episodes(const Layout& layout, std::string source)
      : units_(layout.Units()), source_(std::move(source)) {}

  // Both append the rows of the episodes that have ended.
  void Add(const v1::FrameResult& result, std::string& events);
  void Finish(std::string& events);
  // After Finish.
  std::string Summary() const;

 private:
  struct Episode {
    double onset = 0;
    double peak = 0;
    ActionUnitResult at_peak;
  };
  struct UnitTotals {
    void Add(const ActionUnitResult& unit, double time, double seconds);

    std::optional<Episode> open;
    int episodes = 0;
    double judged_seconds = 0;
    double present_seconds = 0;
    std::optional<double> intensity_seconds;
  };
  struct Person {
    std::string name;
    uint32_t face_id = 0;
    int64_t frames = 0;
    std::vector<UnitTotals> units;
  };
  // The region, or else the face's id.
  using Key = std::pair<std::string, uint32_t>;

  void Count(const v1::FrameResult& result, double seconds, std::string& events);
  void EndEpisode(const Key& key, size_t unit, double time, std::string& events);
  void EndAllBut(const std::vector<Key>& present, double time, std::string& events);

  std::vector<int> units_;
  std::string source_;
  std::map<Key, Person> people_;
  std::vector<Key> in_view_;
  std::optional<v1::FrameResult> last_;
  double frame_seconds_ = 1.0 / 30;
};

}  // namespace mien

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/session/readings.h"

namespace mien {

using Episodes = google::protobuf::RepeatedPtrField<v1::Episode>;

// What one AU or combination came to for one person, over the frames in which it was judged.
struct UnitTotals {
  // Nothing for a region, whose face may have had several.
  std::optional<uint32_t> face_id;
  std::string region;
  std::vector<int> action_units;
  int64_t frames = 0;
  double seconds = 0;
  double present_seconds = 0;
  // The integral of its intensity, if it has one.
  std::optional<double> intensity_seconds;
  int64_t episodes = 0;
};

// Follows each person's AUs through one stream's results. analysis.proto says what an episode is.
// A frame lasts until the next, unless there is a break between them.
class EpisodeTracker {
 public:
  // Totals take memory for each face that ever came, so an endless stream does without them.
  enum class Keep : uint8_t { kEpisodesOnly, kTotals };

  // Reads the config's `combinations` and `selection`. Throws at a combination that is wrong.
  EpisodeTracker(const v1::ModelInfo& model, const v1::StreamConfig& config, Keep keep);

  // Both append the episodes that have ended.
  void Add(const v1::FrameResult& result, Episodes& ended);
  // `end_us` is when the stream's last frame, selected or not, ended, if that is known.
  void Finish(std::optional<int64_t> end_us, Episodes& ended);
  // After Finish. By person, and then each AU and each combination.
  std::vector<UnitTotals> Totals() const;

 private:
  // One AU, or a combination.
  struct Subject {
    std::vector<int> numbers;
    std::vector<size_t> indices;
  };
  struct Course {
    // In the newest frame.
    std::optional<ActionUnitResult> now;
    std::optional<v1::Episode> open;
    UnitTotals totals;
  };
  struct Person {
    uint32_t face_id = 0;
    // One for each subject.
    std::vector<Course> courses;
  };
  // The region, or else the face's id.
  using PersonKey = std::pair<std::string, uint32_t>;

  // Counts the newest frame as lasting this long.
  void EndFrame(int64_t length_us);
  void Follow(const v1::Face& face, Person& person, Episodes& ended);
  // Of those who were in view, all but `staying` leave at `time_us`.
  void Leave(std::vector<PersonKey> staying, int64_t time_us, Episodes& ended);

  std::vector<Subject> subjects_;
  Keep keep_;
  v1::FrameSelection selection_;
  std::map<PersonKey, Person> people_;
  std::vector<PersonKey> in_view_;
  // Of the newest frame. It never goes back.
  std::optional<int64_t> time_us_;
  // The last step between frames, and the last one that was no break.
  std::optional<int64_t> last_step_us_;
  int64_t frame_us_;
};

}  // namespace mien

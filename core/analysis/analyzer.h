#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/analysis/blink_detector.h"
#include "core/analysis/face_result.h"
#include "core/face/tracker.h"
#include "core/media/frame.h"
#include "core/model/model.h"

namespace mien {

// The probabilities that the model gives one person's resting face, by AU number.
using Baseline = std::map<int, float>;

struct AnalyzerOptions {
  TrackerOptions tracking;
  // AU numbers; empty for all of the model's, and blinks.
  std::vector<int> action_units;
  // The frames are unrelated pictures and share no state.
  bool still_pictures = false;
  bool smoothing = true;
  // For each of tracking.regions, or one for all faces if there are none. May be left empty.
  std::vector<Baseline> baselines;
};

// One stream's state: a frame in, faces with AUs out. One thread at a time.
class Analyzer {
 public:
  // Throws if the options name an AU that the model lacks.
  Analyzer(Model::Handle model, AnalyzerOptions options);

  // Replaces AnalyzerOptions::baselines from the next frame on. Throws as the constructor does.
  void SetBaselines(std::vector<Baseline> baselines);

  // By rising id.
  std::vector<FaceResult> Analyze(const Frame& frame);
  // Of the last frame.
  const Overlooked& overlooked() const { return overlooked_; }

  const Model& model() const { return *model_; }
  const std::vector<const ActionUnit*>& action_units() const { return units_; }
  bool reports_blinks() const { return blinks_; }

 private:
  // What one face carries from frame to frame.
  struct History {
    struct Unit {
      float log_odds = 0;
      bool present = false;
    };

    int64_t time_us = 0;
    // Nothing for an AU that was hidden.
    std::vector<std::optional<Unit>> units;
    std::optional<Shape> landmarks;
    BlinkDetector blinks;
  };

  void AdvanceClock(int64_t timestamp_us);
  FaceResult Describe(const Frame& frame, const Sighting& sighting);
  void Judge(const Frame& frame, const Sighting& sighting, History& history,
             FaceResult& face) const;
  Overlooked LookForOverlooked(const Frame& frame, bool any_face);

  Model::Handle model_;
  AnalyzerOptions options_;
  std::vector<const ActionUnit*> units_;
  bool blinks_ = false;
  // What each region's baseline adds to the log-odds of each of `units_`.
  std::vector<std::vector<float>> shifts_;
  std::unique_ptr<FaceTracker> tracker_;
  std::map<int, History> histories_;
  std::optional<int64_t> last_timestamp_us_;
  int64_t time_us_ = 0;
  Overlooked overlooked_;
  // When to look for them next. Nothing once the stream has shown a face.
  std::optional<int64_t> next_look_us_ = 0;
};

}  // namespace mien

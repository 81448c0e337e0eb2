#pragma once

#include <atomic>

#include "client/batch/neutral.h"
#include "client/batch/regions.h"
#include "common/tables/result_columns.h"
#include "core/session/episodes.h"

namespace mien {

// What to analyse and how, apart from any flags and outputs. docs/command-line.md describes each.
struct AnalysisRequest {
  // Pictures, videos, folders and live sources.
  std::vector<std::string> inputs;
  ConnectionOptions connection;
  // Its `options`, `selection` and `combinations`. With `live`, a pipe may drop frames.
  v1::StreamConfig config;
  // A picture, a time range such as "0-5", a table, or empty.
  std::string neutral;
  // A table of regions by file, or empty.
  Path regions;
  std::optional<double> sequence_fps;
  CameraOptions camera;
  // Files at once, and the most cores that one may have.
  std::optional<int> jobs;
  // Layout::openface.
  bool openface = false;
  // The results have landmarks even if the columns do not, as an overlay needs.
  bool needs_landmarks = false;
};

// What one input has come to so far.
struct InputOutcome {
  // Of the model.
  std::string checksum;
  int64_t frames = 0;
  int64_t frames_with_face = 0;
  // With a face, but none that could be judged.
  int64_t frames_unclear = 0;
  int64_t dropped = 0;
  // The smallest face that was overlooked, and the last turn that would have shown one; 0 for none.
  uint32_t overlooked_pixels = 0;
  uint32_t overlooked_turn_deg = 0;
  std::vector<v1::RestingFace> resting_faces;
};

// Where one input's work goes. They are called one at a time, but not always on one thread.
struct InputHandlers {
  // Before the first result, and again if all so far must be forgotten since the model changed.
  std::function<void()> begin;
  std::function<void(const v1::FrameResult&)> result;
  // These two are either both set, or neither. The totals come last, and only on success.
  std::function<void(const v1::Episode&)> episode;
  std::function<void(std::vector<UnitTotals>)> totals;
};

// The inputs of one request, with all that they share. The command line and Python are its callers.
class Batch {
 public:
  // Finds the inputs and reaches the model, so that a mistake fails before any work. Throws
  // UsageError at one in the request.
  Batch(const AnalysisRequest& request, const Caller& caller);

  const std::vector<Input>& inputs() const { return inputs_; }
  const Layout& layout() const { return layout_; }
  const NeutralPlan& neutral() const { return neutral_; }
  bool is_remote() const { return backend_.is_remote(); }
  // As it is sent, but for its baselines.
  v1::StreamConfig ConfigOf(size_t index) const;
  ResultSource SourceOf(size_t index) const;

  // Calls `job` with each input's index, several at once, started in order.
  void ForEachInput(const std::function<void(size_t)>& job);
  // Inside a job. If the input fails, `outcome` says how far it got.
  void Analyze(size_t index, const InputHandlers& handlers, InputOutcome& outcome);
  // Inside a job, in place of Analyze: the input takes no part of the progress.
  void Skip(size_t index);

 private:
  void TryOnce(size_t index, const InputHandlers& handlers, InputOutcome& outcome);
  int CoresFor(size_t index);
  void Advance(size_t index, double share);

  std::vector<Input> inputs_;
  RegionPlan regions_;
  NeutralPlan neutral_;
  Backend backend_;
  v1::StreamConfig config_;
  Layout layout_;
  int jobs_ = 1;
  int cores_ = 1;

  std::mutex progress_mutex_;
  // Bytes, of each input and of all.
  std::vector<double> sizes_;
  std::vector<double> sizes_done_;
  double total_ = 0;
  double total_done_ = 0;
};

}  // namespace mien

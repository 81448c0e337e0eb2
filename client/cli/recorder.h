#pragma once

#include "client/cli/run.h"
#include "client/outputs/episodes.h"
#include "client/outputs/overlay.h"
#include "client/outputs/timeline.h"

namespace mien {

// An input's part of each shared output.
struct Parts {
  std::array<std::optional<OrderedOutput::Part>*, 3> all() { return {&results, &events, &summary}; }

  std::optional<OrderedOutput::Part> results;
  std::optional<OrderedOutput::Part> events;
  std::optional<OrderedOutput::Part> summary;
};

// Hands each result of one try at an input to the outputs.
class Recorder {
 public:
  // `own_file` is null unless there is an --out-dir.
  Recorder(const Run& run, const Input& input, Parts& parts, PendingFile* own_file, Record& record);

  void Add(const v1::FrameResult& result);
  void Finish();

 private:
  void WriteEvents();

  const Run& run_;
  const Input& input_;
  Parts& parts_;
  PendingFile* own_file_;
  Record& record_;
  std::optional<Episodes> episodes_;
  std::optional<Timeline> timeline_;
  std::optional<Overlay> overlay_;
  std::string text_;
  std::string events_;
};

}  // namespace mien

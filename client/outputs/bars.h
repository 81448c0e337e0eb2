#pragma once

#include <mutex>

#include "common/tables/layout.h"
#include "core/base/stopwatch.h"

namespace mien {

// The newest frame's AUs as bars on stderr: redrawn in place on a terminal, and elsewhere shown
// once at the end. Any thread may use it.
class Bars {
 public:
  explicit Bars(const Layout& layout) : units_(layout.Units()) {}

  void Show(const std::string& source, const v1::FrameResult& result);
  void Finish();

 private:
  void Draw();

  std::vector<int> units_;
  std::mutex mutex_;
  std::string source_;
  std::optional<v1::FrameResult> newest_;
  Stopwatch since_drawn_;
  size_t lines_drawn_ = 0;
};

}  // namespace mien

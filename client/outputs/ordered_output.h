#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "core/base/files.h"

namespace mien {

// One text that several inputs write at once, and that comes out in their order. Text that must
// wait for an earlier input waits on disk. Any thread may use it, each with its own part.
class OrderedOutput {
 public:
  enum class Timing : uint8_t {
    // As soon as the earlier parts are out.
    kInTurn,
    // Only when it is complete, so that it can be started afresh.
    kWhenComplete,
    // At once, between the other parts' lines.
    kLive,
  };

  // Every index from 0 up must get one part, and that part must be closed.
  class Part {
   public:
    Part(OrderedOutput& output, size_t index, Timing timing)
        : output_(&output), index_(index), timing_(timing) {}

    // Whole lines.
    void Write(std::string_view text);
    // Forgets what has not gone out yet.
    void Restart();
    void Close();

   private:
    friend class OrderedOutput;

    OrderedOutput* output_;
    size_t index_;
    Timing timing_;
    // Offsets and sizes in the spool, and then the newest text.
    std::vector<std::pair<int64_t, size_t>> spooled_;
    std::string buffer_;
  };

  // An empty path means standard output.
  OrderedOutput(const Path& path, std::string header, PendingFile::Earlier earlier);

  // Null for standard output.
  PendingFile* file() { return file_ ? &*file_ : nullptr; }
  // Writes the header if no line has.
  void Finish();

 private:
  void Emit(std::string_view text);
  void EmitPart(Part& part);
  void Spool(Part& part);

  std::mutex mutex_;
  std::optional<PendingFile> file_;
  std::string header_;
  File spool_;
  size_t next_ = 0;
  std::map<size_t, Part> closed_;
};

}  // namespace mien

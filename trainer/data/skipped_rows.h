#pragma once

#include "trainer/data/manifest.h"

namespace mien {

inline constexpr const char* kNoFaceFound = "no face was found";
inline constexpr const char* kFaceNotJudged = "the face is too turned, small, dark or covered";

// Why some of a manifest's rows were not used. Threads may note different rows at once.
class SkippedRows {
 public:
  SkippedRows() = default;
  explicit SkippedRows(size_t rows) : reasons_(rows), unreadable_(rows) {}

  void NoteUnreadable(int row, std::string reason);
  void NoteUnusable(int row, std::string reason) { reasons_[row] = std::move(reason); }
  // Empty for a row that was used.
  const std::string& reason(size_t row) const { return reasons_[row]; }
  size_t count() const;
  bool any_unreadable() const;
  // Counts and lists them on stderr.
  void Report(const Manifest& manifest) const;

 private:
  std::vector<std::string> reasons_;
  std::vector<uint8_t> unreadable_;
};

}  // namespace mien

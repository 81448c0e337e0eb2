#pragma once

#include <functional>
#include <span>

#include "core/media/frame.h"
#include "trainer/data/manifest.h"

namespace mien {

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

// The rows that point into one file, by rising frame.
using Recording = std::vector<int>;

std::vector<Recording> GroupByFile(const Manifest& manifest, std::span<const int> rows);

// Decodes the file once. `visit` gets every frame up to the last one wanted, with the rows, if any,
// that mean it. Rows that cannot be reached are noted in `skipped`.
void ReadRecording(const Manifest& manifest, const Recording& recording, SkippedRows& skipped,
                   const std::function<void(const Frame&, std::span<const int>)>& visit);

// Which of the faces a row means: the one at its point, or else the largest.
std::optional<size_t> ChooseFace(const Manifest::Row& row, std::span<const cv::Rect2f> boxes);

inline constexpr const char* kNoFaceFound = "no face was found";
inline constexpr const char* kFaceNotJudged = "the face is too turned, small, dark or covered";

}  // namespace mien

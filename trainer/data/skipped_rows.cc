#include "trainer/data/skipped_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/console.h"

namespace mien {

void SkippedRows::NoteUnreadable(int row, std::string reason) {
  reasons_[row] = std::move(reason);
  unreadable_[row] = 1;
}

size_t SkippedRows::count() const {
  return reasons_.size() - std::ranges::count_if(reasons_, &std::string::empty);
}

bool SkippedRows::any_unreadable() const { return std::ranges::count(unreadable_, 1) > 0; }

void SkippedRows::Report(const Manifest& manifest) const {
  Say(fmt::format("{} of {} rows used, {} left out", reasons_.size() - count(), reasons_.size(),
                  count()));
  for (size_t first = 0, end = 0; first < reasons_.size(); first = end) {
    const Manifest::Row& row = manifest.rows[first];
    while (end < reasons_.size() && reasons_[end] == reasons_[first] &&
           manifest.rows[end].path == row.path) {
      ++end;
    }
    if (reasons_[first].empty()) continue;
    const std::string lines =
        end == first + 1 ? fmt::format("line {}", row.line)
                         : fmt::format("lines {}-{}", row.line, manifest.rows[end - 1].line);
    Say(fmt::format("  {}, {}: {}", lines, row.path.string(), reasons_[first]));
  }
}

}  // namespace mien

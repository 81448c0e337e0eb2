#pragma once

#include <functional>
#include <span>

#include "core/media/frame.h"
#include "trainer/data/skipped_rows.h"

namespace mien {

// The rows that point into one file, by rising frame.
using FileRows = std::vector<int>;

std::vector<FileRows> GroupByFile(const Manifest& manifest, std::span<const int> rows);

// Decodes the file once. `visit` gets every frame up to the last one wanted, with the rows, if any,
// that mean it. Rows that cannot be reached are noted in `skipped`.
void ReadFileRows(const Manifest& manifest, const FileRows& file_rows, SkippedRows& skipped,
                  const std::function<void(const Frame&, std::span<const int>)>& visit);

// Which of the faces a row means: the one at its point, or else the largest.
std::optional<size_t> ChooseFace(const Manifest::Row& row, std::span<const cv::Rect2f> boxes);

}  // namespace mien

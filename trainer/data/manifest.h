#pragma once

#include <map>
#include <opencv2/core/types.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace mien {

inline constexpr int kUnknown = -1;

// One AU's labels, by manifest row.
struct UnitLabels {
  // 0, 1 or kUnknown.
  std::vector<int> present;
  // From 0 to 5, or NaN. Empty if the manifest has no intensities for this AU.
  std::vector<float> intensity;
};

// A table of labelled faces. docs/training.md gives the format.
struct Manifest {
  struct Row {
    Path path;
    // From 1 in a video; 0 for a picture.
    int frame = 0;
    // A point on the face that is meant.
    std::optional<cv::Point2f> face;
    // An index into `subjects`.
    int subject = 0;
    size_t line = 0;
    // The cells of ManifestOptions::group_columns.
    std::vector<std::string> groups;
  };

  Path path;
  std::vector<Row> rows;
  std::vector<std::string> subjects;
  std::map<int, UnitLabels> units;
};

struct ManifestOptions {
  std::vector<std::string> group_columns;
  // False where features come from a table, and `path` is at most a key.
  bool needs_pictures = true;
};

Manifest ReadManifest(const Path& path, const ManifestOptions& options = {});

struct LabelColumn {
  auto operator<=>(const LabelColumn&) const = default;

  int unit = 0;
  bool intensity = false;
};

// From "AU12_c", "au 12", "AU12_r" and the like.
std::optional<LabelColumn> ParseLabelColumn(std::string_view name);

}  // namespace mien

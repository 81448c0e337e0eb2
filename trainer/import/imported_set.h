#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace mien {

// A data set as read from its own layout.
struct ImportedSet {
  struct Label {
    // NaN if unknown.
    float present = 0;
    float intensity = 0;
  };
  struct Row {
    Path path;
    // From 1 in a video; 0 for a picture.
    int frame = 0;
    std::string subject;
    // One that is not listed has `unlisted`.
    std::vector<std::pair<int, Label>> labels;
  };

  // With paths relative to `folder`.
  std::string ToManifest(const Path& folder) const;

  bool has_presence = false;
  bool has_intensity = false;
  Label unlisted;
  std::vector<Row> rows;
  // Labels without pictures, and pictures without labels.
  std::vector<std::string> unmatched;
  // What was decided where a layout is open to doubt.
  std::vector<std::string> decisions;
};

// `format` is "ck+", "disfa" or "bp4d". docs/training.md gives the layouts; letter case, zero
// padding and the folders above them may vary.
ImportedSet ImportSet(std::string_view format, const Path& folder);

}  // namespace mien

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace mien {

// "2" comes before "10".
bool NaturallyBefore(const Path& a, const Path& b);

struct SequenceNumbers {
  // For each picture, from 1.
  std::vector<uint64_t> frames;
  // What was made of gaps in the names' numbers, if there are any.
  std::string note;
};

// Where the pictures' names count and some are missing, the later ones keep their places.
SequenceNumbers NumberPictures(const std::vector<Path>& sorted);

}  // namespace mien

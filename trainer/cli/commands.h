#pragma once

#include <cstdint>

#include "core/base/files.h"

// What each of mien-train's commands is told, apart from the flags that fill it in.
namespace mien {

struct LandmarksArguments {
  Path table;
  Path output;
  uint64_t seed = 1;
  int threads = 1;
};
void RunLandmarks(const LandmarksArguments& arguments);

}  // namespace mien

#pragma once

#include <vector>

#include "core/base/files.h"

namespace mien {

// One token a line. Throws if there is none, or one that gRPC metadata cannot carry.
std::vector<std::string> ReadTokens(const Path& file);

}  // namespace mien

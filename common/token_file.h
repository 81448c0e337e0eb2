#pragma once

#include <vector>

#include "core/base/files.h"

namespace mien {

// One token a line. Throws, naming `file`, at one that gRPC metadata cannot carry.
std::vector<std::string> ParseTokens(std::string_view text, const Path& file);
// Also throws if there is none.
std::vector<std::string> ReadTokens(const Path& file);

}  // namespace mien

#pragma once

#include <string>
#include <string_view>

#include "core/base/files.h"

namespace mien {

// As 64 hexadecimal digits.
std::string Sha256(std::string_view bytes);
std::string Sha256OfFile(const Path& path);

}  // namespace mien

#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mien {

// Microseconds from "90", "1:30" or "0:01:30.5".
std::optional<int64_t> ParseTime(const std::string& text);

}  // namespace mien

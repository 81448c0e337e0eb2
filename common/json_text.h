#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace mien {

// Bytes that are not UTF-8, as in some file names, become U+FFFD.
std::string JsonText(const nlohmann::json& value, int indent = -1);

bool IsUtf8(const std::string& text);

}  // namespace mien

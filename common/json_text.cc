#include "common/json_text.h"

#include <nlohmann/json.hpp>

namespace mien {

std::string JsonText(const nlohmann::json& value, int indent) {
  return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool IsUtf8(const std::string& text) { return nlohmann::json::parse(JsonText(text)) == text; }

}  // namespace mien

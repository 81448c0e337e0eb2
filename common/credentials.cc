#include "common/credentials.h"

#include <regex>

namespace mien {

std::string HideCredentials(const std::string& text) {
  if (text.find("://") == std::string::npos) return text;
  // Up to the last "@": people paste passwords with "@" and "/" in them as they are.
  static const std::regex kUser("://.*@");
  // Some cameras take theirs in the path or the query.
  static const std::regex kField(R"(((pass\w*|pwd|pas|token|key|auth)=)[^&;\s]*)",
                                 std::regex::icase);
  return std::regex_replace(std::regex_replace(text, kUser, "://"), kField, "$1***");
}

}  // namespace mien

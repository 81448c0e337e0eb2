#pragma once

#include <string>

namespace mien {

// The text with the credentials of any URL in it taken out.
std::string HideCredentials(const std::string& text);

}  // namespace mien

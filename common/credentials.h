#pragma once

#include <string>
#include <string_view>

namespace mien {

// Whether a gRPC address can only be reached from this machine.
bool IsLoopback(std::string_view address);

// The text with the credentials of any URL in it taken out.
std::string HideCredentials(const std::string& text);

}  // namespace mien

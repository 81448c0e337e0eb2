#pragma once

#include <regex>
#include <string>
#include <string_view>

namespace mien {

// Whether a gRPC address can only be reached from this machine. Inline, since the client library
// links nothing else of Mien's.
inline bool IsLoopback(std::string_view address) {
  static const std::regex kLoopback = [] {
    const std::string one = R"((localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?)";
    return std::regex("unix(-abstract)?:.*|(dns:(///)?|ipv[46]:)?" + one + "(," + one + ")*");
  }();
  return std::regex_match(address.begin(), address.end(), kLoopback);
}

}  // namespace mien

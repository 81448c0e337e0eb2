#pragma once

#include <string>
#include <string_view>

namespace mien {

struct Address {
  // In lower case, and without an IPv6 address's brackets.
  std::string host;
  std::string port;
};

// Of "HOST", "HOST:PORT", "[IPv6]" or "[IPv6]:PORT". Anything else has an empty host.
Address SplitAuthority(std::string_view authority);

// The same, but throws unless there is a host and a port.
Address SplitAddress(std::string_view address);

std::string LowerCase(std::string_view text);

}  // namespace mien

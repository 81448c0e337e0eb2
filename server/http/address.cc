#include "server/http/address.h"

#include <algorithm>
#include <cctype>

#include "core/base/error.h"

namespace mien {

Address SplitAuthority(std::string_view authority) {
  const std::string text = LowerCase(authority);
  const size_t colon = text.rfind(':');
  const bool has_port = colon != std::string::npos && !text.ends_with(']');
  Address address{text.substr(0, has_port ? colon : text.size()),
                  has_port ? text.substr(colon + 1) : ""};
  const bool is_ipv6 = address.host.starts_with('[') && address.host.ends_with(']');
  if (is_ipv6) address.host = address.host.substr(1, address.host.size() - 2);
  const auto has_only = [](const std::string& part, const char* letters) {
    return part.find_first_not_of(letters) == std::string::npos;
  };
  const bool is_valid =
      has_only(address.host,
               is_ipv6 ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz-._") &&
      has_only(address.port, "0123456789") && address.port.size() <= 5 &&
      std::stoi("0" + address.port) <= 65535;
  return is_valid ? address : Address();
}

Address SplitAddress(std::string_view address) {
  Address split = SplitAuthority(address);
  if (split.host.empty() || split.port.empty())
    throw UsageError("\"{}\" is not HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080", address);
  return split;
}

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return lower;
}

}  // namespace mien

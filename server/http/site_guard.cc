#include "server/http/site_guard.h"

#include <arpa/inet.h>

#include "core/base/error.h"
#include "server/http/address.h"

namespace mien {
namespace {

// Empty unless it is an HTTP or HTTPS origin.
std::string AuthorityOf(const std::string& origin) {
  if (!origin.starts_with("http://") && !origin.starts_with("https://")) return {};
  return origin.substr(origin.find("//") + 2);
}

bool IsNumeric(const std::string& host) {
  in6_addr bytes{};
  return inet_pton(AF_INET, host.c_str(), &bytes) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &bytes) == 1;
}

}  // namespace

SiteGuard::SiteGuard(const std::vector<std::string>& origins, std::string_view listen, bool has_tls)
    : has_tls_(has_tls), hosts_{"localhost", SplitAddress(listen).host} {
  for (const std::string& given : origins) {
    // As browsers write it: in lower case, with no slash after it and no default port.
    std::string origin = LowerCase(given);
    if (origin.ends_with('/')) origin.pop_back();
    const Address address = SplitAuthority(AuthorityOf(origin));
    if (address.host.empty() && origin != "*")
      throw UsageError("--allow-origin \"{}\" is not an origin, such as https://app.example.org",
                       given);
    if (address.port == (origin.starts_with("https") ? "443" : "80"))
      origin.resize(origin.rfind(':'));
    origins_.insert(origin);
    hosts_.insert(address.host);
  }
}

std::string SiteGuard::WhyRefused(const HttpRequest& request) const {
  if (origins_.contains("*")) return {};
  // A site can point its own name at this machine, and its page is then of the same origin. It
  // cannot show this server's certificate, nor does an address have a name to point.
  const std::string authority = LowerCase(request.Header("host"));
  const std::string host = SplitAuthority(authority).host;
  if (host.empty()) return "the Host header is missing or malformed";
  if (!has_tls_ && !hosts_.contains(host) && !IsNumeric(host) && !host.ends_with(".localhost")) {
    return fmt::format("this server is not known as {}; --allow-origin http://{} would make it so",
                       host, authority);
  }
  if (!request.headers.contains("origin")) return {};
  const std::string origin = LowerCase(request.Header("origin"));
  // Without TLS of its own, it may be behind a proxy that has it.
  const bool is_own =
      AuthorityOf(origin) == authority && (!has_tls_ || origin.starts_with("https"));
  if (is_own || origins_.contains(origin)) return {};
  return "pages of that origin may not use this server; --allow-origin names those that may";
}

}  // namespace mien

#pragma once

#include <set>

#include "server/http/http.h"

namespace mien {

// Keeps other sites' pages from using the server through a visitor's browser.
class SiteGuard {
 public:
  // `origins` are such as "https://app.example.org", or "*" for all. Throws at any other form.
  SiteGuard(const std::vector<std::string>& origins, std::string_view listen, bool has_tls);

  // Empty if the request may go on.
  std::string WhyRefused(const HttpRequest& request) const;

 private:
  bool has_tls_;
  std::set<std::string> origins_;
  std::set<std::string> hosts_;
};

}  // namespace mien

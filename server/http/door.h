#pragma once

#include "server/http/http.h"

namespace mien {

class Engine;

struct HttpDoorOptions {
  // HOST:PORT. Empty for no HTTP.
  std::string listen;
  std::vector<std::string> allowed_origins;
};

// Serves the page, the browser client and the engine's calls, as docs/browser.md describes. The
// engine must outlive it.
std::unique_ptr<HttpServer> OpenHttpDoor(Engine& engine, const HttpDoorOptions& options);

}  // namespace mien

#pragma once

#include "server/http/http.h"

namespace mien {

class Engine;

// HTTP for operators: /metrics, /livez and /readyz. The engine must outlive it.
std::unique_ptr<HttpServer> OpenProbes(Engine& engine, const std::string& address);

// Throws unless the server on this machine that was given `address` for its probes says "ok" at
// `path`.
void CheckProbe(const std::string& address, std::string_view path);

}  // namespace mien

#pragma once

#include <string>

#include "server/stream/engine.h"

struct mg_context;

namespace mien {

// HTTP for operators: /metrics, /livez and /readyz.
class Probes {
 public:
  // Throws if it cannot listen there. The engine must outlive it.
  Probes(const std::string& address, Engine& engine);
  Probes(const Probes&) = delete;
  Probes& operator=(const Probes&) = delete;
  ~Probes();

  int port() const;

 private:
  Engine& engine_;
  mg_context* context_ = nullptr;
};

// Throws unless the server on this machine that was given `address` for its probes is ready.
void CheckReady(const std::string& address);

}  // namespace mien

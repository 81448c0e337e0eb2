#pragma once

#include <atomic>
#include <string>

#include "server/stream/engine.h"

struct mg_context;

namespace mien {

// HTTP for operators: /metrics, /livez and /readyz.
class Probes {
 public:
  // Throws if it cannot listen there. The engine and the flag must outlive it.
  Probes(const std::string& address, Engine& engine, const std::atomic<bool>& ready);
  Probes(const Probes&) = delete;
  Probes& operator=(const Probes&) = delete;
  ~Probes();

  int port() const;

 private:
  Engine& engine_;
  const std::atomic<bool>& ready_;
  mg_context* context_ = nullptr;
};

// Throws unless the server on this machine that was given `address` for its probes is ready.
void CheckReady(const std::string& address);

}  // namespace mien

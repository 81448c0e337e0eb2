#pragma once

#include <memory>
#include <string>

#include "server/stream/engine.h"

namespace mien {

struct GrpcOptions {
  std::string listen = "127.0.0.1:50051";
  // After about this long a client is asked to make its next calls on a new connection, which makes
  // it look for new replicas. The calls that are under way go on.
  int connection_seconds = 30;
};

// Serves the engine over gRPC, with health checks and reflection, until it is destroyed.
class GrpcDoor {
 public:
  // Throws if it cannot listen. The engine must outlive it.
  GrpcDoor(Engine& engine, const GrpcOptions& options);
  // Cancels the calls that are left.
  ~GrpcDoor();

  // With the port that it was given, if it asked for any.
  std::string address() const;
  // Due after each of the engine's ticks.
  void Tick(bool is_serving);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace mien

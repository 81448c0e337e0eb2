#pragma once

#include <string>

#include "server/http/door.h"
#include "server/service/grpc_door.h"

namespace mien {

struct ServerOptions {
  GrpcOptions grpc;
  HttpDoorOptions http;
  // Empty for none.
  std::string metrics_listen;
  Path models;
  AccessFiles access;
  bool insecure = false;
  int workers = 1;
  int grace_seconds = 10;
  Limits limits;
};

// Serves until SIGTERM or SIGINT.
void Serve(const ServerOptions& options);

}  // namespace mien

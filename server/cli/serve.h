#pragma once

#include <string>

#include "core/base/files.h"
#include "server/stream/limits.h"

namespace mien {

struct ServerOptions {
  std::string listen = "127.0.0.1:50051";
  // Empty for none.
  std::string metrics_listen;
  Path models;
  Path tls_cert;
  Path tls_key;
  Path tls_client_ca;
  Path token_file;
  bool insecure = false;
  int workers = 1;
  int grace_seconds = 10;
  Limits limits;
};

// Serves until SIGTERM or SIGINT.
void Serve(const ServerOptions& options);

}  // namespace mien

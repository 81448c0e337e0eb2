#pragma once

#include <grpcpp/security/server_credentials.h>

#include "server/stream/access.h"

namespace mien {

// Each handshake uses the certificates that `access` has by then. Both must outlive the server.
std::shared_ptr<grpc::ServerCredentials> ReloadingTlsCredentials(const Access& access);

}  // namespace mien

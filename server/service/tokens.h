#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_interceptor.h>

#include "core/base/files.h"

namespace mien {

// The bearer tokens that a server accepts. Without any, it accepts every call.
class Tokens {
 public:
  Tokens() = default;
  explicit Tokens(const Path& file);

  bool Accept(const grpc::ServerContextBase& context) const;

  // Cancels calls without a token to the services that gRPC itself provides, except health. Those
  // have no handler of ours to refuse them in. The tokens must outlive it.
  std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> GuardBuiltInServices()
      const;

 private:
  // Digests, so that the time a comparison takes says nothing about a token.
  std::vector<std::string> digests_;
};

}  // namespace mien

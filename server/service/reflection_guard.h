#pragma once

#include <grpcpp/support/server_interceptor.h>

#include "server/service/transit_meter.h"
#include "server/stream/access.h"

namespace mien {

// Cancels calls to gRPC's own reflection service that lack a token, or that send far too much. It
// has no handler of ours to refuse them in. The arguments must outlive the server.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> GuardReflection(
    const Access& access, TransitMeter& meter);

}  // namespace mien

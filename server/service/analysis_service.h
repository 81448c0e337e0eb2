#pragma once

#include "server/service/queries.h"
#include "server/stream/engine.h"

namespace mien {

// Joins analysis.proto's service to the engine. It must outlive the grpc::Server that it is given
// to, and its arguments must outlive it.
class AnalysisService : public RawService {
 public:
  AnalysisService(Engine& engine, TransitMeter& meter, Queries& queries);
};

}  // namespace mien

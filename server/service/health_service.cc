#include "server/service/health_service.h"

#include "core/base/error.h"
#include "health.pb.h"

namespace mien {

HealthService::HealthService(Queries& queries) : queries_(queries) {
  for (const bool watch : {false, true}) {
    Serve(watch ? "/grpc.health.v1.Health/Watch" : "/grpc.health.v1.Health/Check",
          [this, watch](grpc::CallbackServerContext& context) {
            return queries_.Start(PeerOf(context), [this, watch](const std::string& bytes) {
              return Answer(bytes, watch);
            });
          });
  }
}

void HealthService::Update(bool is_serving, bool has_room) {
  const bool was_serving = is_serving_.exchange(is_serving);
  const bool had_room = has_room_.exchange(has_room);
  if (was_serving != is_serving || had_room != has_room) queries_.Refresh();
}

Queries::Answer HealthService::Answer(const std::string& bytes, bool watch) const {
  using Response = grpc::health::v1::HealthCheckResponse;
  grpc::health::v1::HealthCheckRequest request;
  ParseRequest(bytes, request);
  Response response;
  if (request.service().empty() || request.service() == "mien.v1.AnalysisService") {
    const bool is_serving = is_serving_ && (has_room_ || request.service().empty());
    response.set_status(is_serving ? Response::SERVING : Response::NOT_SERVING);
  } else if (watch) {
    response.set_status(Response::SERVICE_UNKNOWN);
  } else {
    throw NotFoundError("there is no such service");
  }
  return {response.SerializeAsString(), watch ? std::nullopt : std::optional(Ending())};
}

}  // namespace mien

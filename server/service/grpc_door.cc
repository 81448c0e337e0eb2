#include "server/service/grpc_door.h"

#include <absl/synchronization/mutex.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "server/service/analysis_service.h"
#include "server/service/health_service.h"
#include "server/service/reflection_guard.h"
#include "server/service/tls_credentials.h"
#include "server/stream/log.h"

namespace mien {
namespace {

// What a stream may send before it is read. It still fills 160 Mbit/s at 50 ms.
constexpr int kWindowBytes = 1 << 20;
static_assert(kWindowBytes < Capacity::kCallBytes);

void Configure(grpc::ServerBuilder& builder, const GrpcOptions& options) {
  // gRPC would check only once it had the whole message. The engine and the meter do it sooner.
  builder.SetMaxReceiveMessageSize(-1);
  // A small compressed message could unpack to any size.
  for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP})
    builder.SetCompressionAlgorithmSupportStatus(algorithm, false);
  // Otherwise a second server would share the port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Let clients ping, to find out that this machine has gone.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000);
  // With probing, the window grows until each stream may have many megabytes waiting unread.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kWindowBytes);
  // With no grace period, which would cut live streams.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, 1000 * options.connection_seconds);
}

}  // namespace

struct GrpcDoor::Parts {
  explicit Parts(Engine& served) : engine(served) {}

  Engine& engine;
  TransitMeter meter;
  Queries queries{meter};
  AnalysisService analysis{engine, meter, queries};
  HealthService health{queries};
  grpc::ResourceQuota quota;
  std::shared_ptr<grpc::ServerCredentials> credentials;
  std::string listen;
  int port = 0;
  std::unique_ptr<grpc::Server> server;
};

GrpcDoor::GrpcDoor(Engine& engine, const GrpcOptions& options)
    : parts_(std::make_unique<Parts>(engine)) {
  // Each call to reflection takes one.
  constexpr int kMostThreads = 16;
  gpr_set_log_function([](gpr_log_func_args* entry) { Log(LogLevel::kWarning, entry->message); });
  // Debian's Abseil has it on, and it costs more than the locks themselves.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  Parts& parts = *parts_;
  parts.listen = options.listen;
  parts.credentials = engine.access.tls() ? ReloadingTlsCredentials(engine.access)
                                          : grpc::InsecureServerCredentials();
  grpc::ServerBuilder builder;
  builder.AddListeningPort(options.listen, parts.credentials, &parts.port)
      .RegisterService(&parts.analysis)
      .RegisterService(&parts.health)
      .SetResourceQuota(parts.quota.SetMaxThreads(kMostThreads));
  Configure(builder, options);
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> guards;
  guards.push_back(GuardReflection(engine.access, parts.meter));
  builder.experimental().SetInterceptorCreators(std::move(guards));
  parts.server = builder.BuildAndStart();
  if (!parts.server)
    throw Error("cannot listen on {}: it is in use or not this machine's", options.listen);
  parts.meter.Start(parts.port);
}

GrpcDoor::~GrpcDoor() {
  // Time for the last statuses to leave. Health watchers never end by themselves.
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
  parts_->meter.Stop();
}

std::string GrpcDoor::address() const {
  const std::string& listen = parts_->listen;
  if (listen.starts_with("unix")) return listen;
  return fmt::format("{}:{}", listen.substr(0, listen.rfind(':')), parts_->port);
}

void GrpcDoor::Tick(bool is_serving) {
  Engine& engine = parts_->engine;
  parts_->health.Update(is_serving, engine.WhyNotReady().empty());
  // The last resort, for what the meter cannot see: past this, gRPC cancels streams at random.
  parts_->quota.Resize(engine.capacity.room().message_bytes + engine.limits.memory_bytes / 4 +
                       engine.capacity.used().calls * kWindowBytes);
}

}  // namespace mien

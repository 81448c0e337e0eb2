#include "server/cli/serve.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "common/loopback.h"
#include "common/program.h"
#include "common/signals.h"
#include "core/base/stopwatch.h"
#include "server/cli/probes.h"
#include "server/service/analysis_service.h"
#include "server/stream/log.h"

namespace mien {
namespace {

std::shared_ptr<grpc::ServerCredentials> MakeCredentials(const ServerOptions& options) {
  if (options.tls_cert.empty()) {
    if (options.insecure || IsLoopback(options.listen)) return grpc::InsecureServerCredentials();
    throw UsageError(
        "{} can be reached from other machines; give --tls-cert and --tls-key, or "
        "--insecure to send faces unencrypted",
        options.listen);
  }
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({ReadFile(options.tls_key), ReadFile(options.tls_cert)});
  if (!options.tls_client_ca.empty()) {
    tls.pem_root_certs = ReadFile(options.tls_client_ca);
    if (tls.pem_root_certs.empty()) throw Error("{} is empty", options.tls_client_ca.string());
    tls.client_certificate_request = GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  return grpc::SslServerCredentials(tls);
}

std::unique_ptr<grpc::Server> StartServer(
    const ServerOptions& options, const std::shared_ptr<grpc::ServerCredentials>& credentials,
    AnalysisService& service) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(options.listen, credentials, &port).RegisterService(&service);
  builder.SetMaxReceiveMessageSize(options.limits.message_bytes);
  // A small compressed message could unpack to any size before the limit is checked.
  for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP}) {
    builder.SetCompressionAlgorithmSupportStatus(algorithm, false);
  }
  // Otherwise a second server would share the port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Let clients ping, to find out that this machine has gone.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000);
  // With probing, the window grows until each stream may have megabytes waiting unread, on top of
  // the inputs in flight. A fixed megabyte still fills 160 Mbit/s at 50 ms.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 1 << 20);
  if (!options.token_file.empty()) {
    std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> guards;
    guards.push_back(service.tokens().GuardBuiltInServices());
    builder.experimental().SetInterceptorCreators(std::move(guards));
  }
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) {
    throw Error(
        "cannot listen on {}: it is in use or not this machine's{}", options.listen,
        options.tls_cert.empty() ? "" : ", or the TLS certificate and key are not a PEM pair");
  }
  server->GetHealthCheckService()->SetServingStatus(v1::AnalysisService::service_full_name(), true);
  const bool is_socket_file = options.listen.starts_with("unix");
  Log(LogLevel::kInfo,
      fmt::format(
          "mien-server {} with {} workers is listening on {}", Version(), options.workers,
          is_socket_file
              ? options.listen
              : fmt::format("{}:{}", options.listen.substr(0, options.listen.rfind(':')), port)));
  return server;
}

}  // namespace

void Serve(const ServerOptions& options) {
  CatchStopSignals();
  CatchReloadSignal();
  gpr_set_log_function([](gpr_log_func_args* entry) { Log(LogLevel::kWarning, entry->message); });
  const std::shared_ptr<grpc::ServerCredentials> credentials = MakeCredentials(options);
  Engine engine(options.models, options.limits, options.workers);
  AnalysisService service(engine,
                          options.token_file.empty() ? Tokens() : Tokens(options.token_file));
  std::atomic<bool> ready = false;
  std::optional<Probes> probes;
  if (!options.metrics_listen.empty()) {
    Log(LogLevel::kInfo, fmt::format("metrics and probes are on port {}",
                                     probes.emplace(options.metrics_listen, engine, ready).port()));
  }
  const std::unique_ptr<grpc::Server> server = StartServer(options, credentials, service);
  ready = true;

  constexpr std::chrono::milliseconds kTick(50);
  for (Stopwatch since_checks; !StopRequested(); std::this_thread::sleep_for(kTick)) {
    const bool reload = TakeReloadRequest();
    if (!reload && since_checks.Seconds() < 1) continue;
    since_checks = {};
    engine.models.Refresh(reload);
    service.EndIdleStreams();
  }

  Log(LogLevel::kInfo, "shutting down");
  ready = false;
  server->GetHealthCheckService()->Shutdown();
  service.Drain();
  const auto deadline =
      std::chrono::system_clock::now() + std::chrono::seconds(options.grace_seconds);
  while (engine.capacity.streams() > 0 && std::chrono::system_clock::now() < deadline)
    std::this_thread::sleep_for(kTick);
  // Time for the last statuses to leave. Health watchers never end by themselves.
  server->Shutdown(std::chrono::system_clock::now() + 10 * kTick);
}

}  // namespace mien

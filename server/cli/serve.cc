#include "server/cli/serve.h"

#include "common/loopback.h"
#include "common/program.h"
#include "common/signals.h"
#include "server/http/address.h"
#include "server/http/probes.h"
#include "server/stream/log.h"
#include "server/stream/process_memory.h"

namespace mien {
namespace {

constexpr std::chrono::milliseconds kTick(50);

void RequireTlsOrLoopback(const std::string& address, const ServerOptions& options) {
  if (!options.access.certificate.empty() || options.insecure || IsLoopback(address)) return;
  throw UsageError(
      "{} can be reached from other machines; give --tls-cert and --tls-key, or "
      "--insecure to send faces unencrypted",
      address);
}

}  // namespace

void Serve(const ServerOptions& options) {
  RequireTlsOrLoopback(options.grpc.listen, options);
  if (!options.http.listen.empty()) {
    // So that a malformed address is not said to be a public one.
    SplitAddress(options.http.listen);
    RequireTlsOrLoopback(options.http.listen, options);
  }
  CatchStopSignals();
  CatchReloadSignal();
  MemoryReturner returner;
  Engine engine(options.models, options.limits, options.workers, options.access);
  GrpcDoor grpc(engine, options.grpc);
  std::unique_ptr<HttpServer> probes;
  if (!options.metrics_listen.empty()) {
    probes = OpenProbes(engine, options.metrics_listen);
    Log(LogLevel::kInfo, fmt::format("metrics and probes are on port {}", probes->port()));
  }
  std::unique_ptr<HttpServer> http;
  if (const std::string& address = options.http.listen; !address.empty()) {
    http = OpenHttpDoor(engine, options.http);
    Log(LogLevel::kInfo,
        fmt::format("the live page is at {}://{}:{}", engine.access.tls() ? "https" : "http",
                    address.substr(0, address.rfind(':')), http->port()));
  }
  Log(LogLevel::kInfo,
      fmt::format("mien-server {} with {} workers and {} MiB is listening on {}", Version(),
                  options.workers, options.limits.memory_bytes >> 20, grpc.address()));

  const auto tick = [&](bool is_serving) {
    engine.Tick();
    grpc.Tick(is_serving);
    returner.Check(engine.capacity.used().bytes, options.limits.memory_bytes);
    std::this_thread::sleep_for(kTick);
  };
  for (Stopwatch since_refresh; !StopRequested(); tick(true)) {
    const bool reload = TakeReloadRequest();
    if (!reload && since_refresh.Seconds() < 1) continue;
    since_refresh = {};
    engine.access.Refresh(reload);
    engine.models.Refresh(reload);
  }

  Log(LogLevel::kInfo, "shutting down");
  grpc.Tick(false);
  engine.Drain();
  for (const Stopwatch watch;
       engine.capacity.used().calls > 0 && watch.Seconds() < options.grace_seconds;)
    tick(false);
}

}  // namespace mien

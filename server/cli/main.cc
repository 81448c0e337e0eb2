#include <CLI/CLI.hpp>

#include "common/program.h"
#include "core/base/parallel.h"
#include "core/model/model.h"
#include "server/cli/serve.h"
#include "server/http/probes.h"
#include "server/stream/log.h"
#include "server/stream/process_memory.h"

namespace mien {
namespace {

struct ServerFlags {
  ServerOptions options{.workers = AvailableCores()};
  std::optional<int64_t> memory_bytes;
  std::optional<int64_t> total_pixels;
  std::string log_format = "text";
  std::string log_level = "info";
  bool check_ready = false;
  bool check_live = false;
};

const std::map<std::string, LogLevel>& LogLevels() {
  static const std::map<std::string, LogLevel> kLevels = {
      {"info", LogLevel::kInfo}, {"warning", LogLevel::kWarning}, {"error", LogLevel::kError}};
  return kLevels;
}

void AddSecurityFlags(CLI::App& app, ServerOptions& options) {
  app.option_defaults()->group("Security");
  CLI::Option* cert = app.add_option("--tls-cert", options.access.certificate,
                                     "The server's certificate chain, PEM");
  cert->needs(app.add_option("--tls-key", options.access.key, "Its private key, PEM")->needs(cert));
  app.add_option("--tls-client-ca", options.access.client_ca,
                 "Require client certificates from this CA")
      ->needs(cert);
  app.add_option("--token-file", options.access.tokens,
                 "Require one of these bearer tokens, one a line");
  app.add_option("--allow-origin", options.http.allowed_origins,
                 "Other sites whose pages may use --http-listen, such as https://app.example.org")
      ->delimiter(',');
  app.add_flag("--insecure", options.insecure, "Allow other addresses than loopback without TLS");
}

void AddLimitFlags(CLI::App& app, ServerFlags& flags) {
  Limits& limits = flags.options.limits;
  app.option_defaults()->group("Limits");
  const auto add = [&](const char* name, auto& value, const char* help, int64_t most) {
    return app.add_option(name, value, help)->check(CLI::Range(int64_t{1}, most).description(""));
  };
  add("--max-streams", limits.streams, "Calls at once. Default: as memory and load allow",
      1'000'000);
  app.add_option("--max-memory", flags.memory_bytes,
                 "Of the whole process, such as 4GiB. Default: 1GiB a worker, and at most three "
                 "quarters of the container's or machine's")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  add("--max-total-pixels", flags.total_pixels, "Without --max-memory: 10 bytes each for calls",
      int64_t{1} << 40);
  app.option_defaults()->always_capture_default();
  add("--workers", flags.options.workers, "Default: one a core of the CPU quota", 1024);
  add("--max-message-bytes", limits.message_bytes, "One picture or packet", 1 << 30);
  add("--max-pixels", limits.pixels, "One frame", 1 << 28);
  add("--max-faces", limits.faces, "In one frame", 1000);
  add("--max-in-flight", limits.inputs_in_flight, "Unanswered inputs of one stream", 1000);
  add("--idle-seconds", limits.idle_seconds, "End a stream that is silent for this long", 1 << 30);
  add("--connection-seconds", flags.options.grpc.connection_seconds,
      "Then clients look for new replicas; their streams go on", 1 << 20);
  add("--grace-seconds", flags.options.grace_seconds,
      "Time to answer accepted frames after SIGTERM", 1 << 20);
}

int64_t MemoryLimit(const ServerFlags& flags) {
  constexpr int64_t kBytesForEachPixel = 10;
  constexpr int64_t kForModels = 64 << 20;
  if (flags.memory_bytes) return *flags.memory_bytes;
  if (!flags.total_pixels) return DefaultMemoryLimit(flags.options.workers);
  return IdleBytes(flags.options.workers) + kForModels + kBytesForEachPixel * *flags.total_pixels;
}

void Run(ServerFlags& flags) {
  ServerOptions& options = flags.options;
  if (flags.check_ready || flags.check_live)
    return CheckProbe(options.metrics_listen, flags.check_ready ? "/readyz" : "/livez");
  options.limits.memory_bytes = MemoryLimit(flags);
  if (options.models.empty()) options.models = DefaultModelFolder();
  StartLogging(flags.log_format == "json", LogLevels().at(flags.log_level));
  Serve(options);
}

}  // namespace
}  // namespace mien

int main(int argc, char** argv) {
  return mien::RunProgram(
      "mien-server", "Serves facial Action Units over gRPC and HTTP", argc, argv,
      [](CLI::App& app) {
        const auto flags = std::make_shared<mien::ServerFlags>();
        mien::ServerOptions& options = flags->options;
        app.add_option("--listen", options.grpc.listen, "HOST:PORT for gRPC")
            ->capture_default_str();
        app.add_option("--http-listen", options.http.listen,
                       "HOST:PORT for the live page, HTTP and WebSocket. Default: none");
        app.add_option("--models", options.models,
                       "Folder of .mien bundles, reloaded when it changes");
        CLI::Option* metrics = app.add_option("--metrics-listen", options.metrics_listen,
                                              "IP:PORT for /metrics, /livez and /readyz");
        app.add_flag("--check-ready", flags->check_ready, "Only ask a running server's /readyz")
            ->needs(metrics);
        app.add_flag("--check-live", flags->check_live,
                     "Only ask its /livez, as a container's health check")
            ->needs(metrics);
        app.add_option("--log-format", flags->log_format, "Default: text")
            ->check(CLI::IsMember({"text", "json"}));
        app.add_option("--log-level", flags->log_level, "Default: info")
            ->check(CLI::IsMember(mien::LogLevels()));
        mien::AddSecurityFlags(app, options);
        mien::AddLimitFlags(app, *flags);
        app.option_defaults()->group("Options");
        for (CLI::Option* option : app.get_options()) {
          if (option != app.get_help_ptr()) mien::AlsoFromEnvironment(*option);
        }
        app.footer(
            "Example:\n  mien-server --listen 0.0.0.0:50051 --tls-cert cert.pem --tls-key key.pem");
        app.callback([flags] { mien::Run(*flags); });
      });
}

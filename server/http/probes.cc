#include "server/http/probes.h"

#include <utility>

#include <boost/asio/ip/tcp.hpp>

#include "server/http/address.h"
#include "server/stream/engine.h"

namespace mien {
namespace {

HttpResponse AnswerProbe(Engine& engine, const std::string& path) {
  if (path == "/metrics") return {200, "text/plain; version=0.0.4", engine.ExposeMetrics()};
  if (path != "/livez" && path != "/readyz")
    return {.status = 404, .body = "try /metrics, /livez or /readyz\n"};
  const std::string reason = path == "/readyz" ? engine.WhyNotReady() : "";
  if (reason.empty()) return {.body = "ok\n"};
  return {.status = 503, .body = reason + "\n"};
}

}  // namespace

std::unique_ptr<HttpServer> OpenProbes(Engine& engine, const std::string& address) {
  return std::make_unique<HttpServer>(
      HttpServerOptions{.address = address},
      [&engine](const HttpRequest& request, const std::shared_ptr<Exchange>& exchange) {
        exchange->Respond(AnswerProbe(engine, request.path));
      });
}

void CheckProbe(const std::string& address, std::string_view path) {
  auto [host, port] = SplitAddress(address);
  // "::" takes IPv4 too, and a container may have no ::1.
  if (host == "0.0.0.0" || host == "::") host = "127.0.0.1";
  boost::asio::ip::tcp::iostream server;
  server.expires_after(std::chrono::seconds(5));
  server.connect(host, port);
  server << "GET " << path << " HTTP/1.0\r\n\r\n" << std::flush;
  std::string line;
  if (!std::getline(server, line))
    throw Error("no answer from {}: {}", address, server.error().message());
  if (line.starts_with("HTTP/1.1 200")) return;
  std::string reason;
  while (std::getline(server, line)) reason = line;
  throw Error("the server is not ready: {}", reason);
}

}  // namespace mien

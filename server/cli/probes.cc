#include "server/cli/probes.h"

#include <civetweb.h>

#include "common/csv_reader.h"

namespace mien {
namespace {

constexpr int kOk = 200;

int Reply(mg_connection* connection, int status, std::string_view body) {
  const std::string reply = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: "
      "{}\r\nConnection: close\r\n\r\n{}",
      status, mg_get_response_code_text(connection, status), body.size(), body);
  mg_write(connection, reply.data(), reply.size());
  return status;
}

}  // namespace

Probes::Probes(const std::string& address, Engine& engine) : engine_(engine) {
  mg_callbacks callbacks{};
  callbacks.begin_request = [](mg_connection* connection) {
    const mg_request_info& request = *mg_get_request_info(connection);
    const auto& self = *static_cast<const Probes*>(request.user_data);
    const std::string_view path = request.local_uri;
    if (path == "/metrics") return Reply(connection, kOk, self.engine_.ExposeMetrics());
    if (path == "/livez" || (path == "/readyz" && self.engine_.WhyNotReady().empty()))
      return Reply(connection, kOk, "ok\n");
    if (path == "/readyz") return Reply(connection, 503, self.engine_.WhyNotReady() + "\n");
    return Reply(connection, 404, "try /metrics, /livez or /readyz\n");
  };
  std::array<const char*, 7> options = {"listening_ports",    address.c_str(), "num_threads", "4",
                                        "request_timeout_ms", "2000"};
  mg_init_library(0);
  context_ = mg_start(&callbacks, this, options.data());
  if (context_ == nullptr) throw Error("cannot listen for metrics on {}", address);
}

Probes::~Probes() {
  mg_stop(context_);
  mg_exit_library();
}

int Probes::port() const {
  mg_server_port port{};
  mg_get_server_ports(context_, 1, &port);
  return port.port;
}

void CheckReady(const std::string& address) {
  const size_t colon = address.rfind(':');
  const auto port = static_cast<int>(ParseNumber(address.substr(colon + 1)).value_or(0));
  const std::string host = address.starts_with("0.0.0.0:") ? "127.0.0.1" : address.substr(0, colon);
  std::array<char, 200> failure{};
  mg_init_library(0);
  const std::unique_ptr<mg_connection, decltype(&mg_close_connection)> connection(
      mg_download(host.c_str(), port, 0, failure.data(), failure.size(),
                  "GET /readyz HTTP/1.0\r\n\r\n"),
      mg_close_connection);
  if (!connection) throw Error("no answer from {}: {}", address, failure.data());
  if (mg_get_response_info(connection.get())->status_code != kOk)
    throw Error("the server is not ready");
}

}  // namespace mien

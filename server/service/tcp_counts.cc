#include "server/service/tcp_counts.h"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <filesystem>

#ifdef __linux__
#include <linux/tcp.h>
#endif

namespace mien {
namespace {

// As gRPC writes it. `ask` is getsockname or getpeername. Empty for anything but an IP socket.
template <typename Ask>
std::string AddressOf(int descriptor, Ask ask) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host_text{};
  std::array<char, NI_MAXSERV> port{};
  if (ask(descriptor, address, &size) != 0 || address->sa_family == AF_UNIX ||
      getnameinfo(address, size, host_text.data(), host_text.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  std::string_view host = host_text.data();
  if (host.find('.') != std::string_view::npos)  // Perhaps ::ffff:1.2.3.4.
    return fmt::format("{}:{}", host.substr(host.rfind(':') + 1), port.data());
  return fmt::format("[{}]:{}", host, port.data());
}

}  // namespace

std::map<std::string, int> FindConnections(int port) {
  const std::string ending = fmt::format(":{}", port);
  std::map<std::string, int> connections;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error)) {
    const int descriptor = std::stoi(entry.path().filename());
    if (AddressOf(descriptor, getsockname).ends_with(ending))
      connections[AddressOf(descriptor, getpeername)] = descriptor;
  }
  return connections;
}

std::optional<int64_t> BytesReceived(int descriptor, const std::string& peer) {
#ifdef __linux__
  tcp_info info{};
  socklen_t size = sizeof info;
  if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
      AddressOf(descriptor, getpeername) == peer)
    return static_cast<int64_t>(info.tcpi_bytes_received);
#endif
  return std::nullopt;
}

}  // namespace mien

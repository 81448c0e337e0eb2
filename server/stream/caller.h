#pragma once

#include <array>
#include <string>

namespace mien {

// What a door knows of the far end, before any message.
struct Peer {
  // "1.2.3.4:567" or "[::1]:567".
  std::string address;
  // The client's certificate, in any encoding, if it was verified.
  std::string certificate;
  // "Bearer TOKEN".
  std::string authorization;
};

// Whose a call is. Time and room are shared out level by level: among credentials, then among each
// one's machines, and then among each machine's connections.
struct Caller {
  static constexpr size_t kLevels = 3;

  // The peer's token is not looked at.
  static Caller Anonymous(const Peer& peer);

  // Digests of the token and the certificate, the host, and the host with its port.
  std::array<std::string, kLevels> groups;
  // Its digest, or empty.
  std::string token;
};

}  // namespace mien

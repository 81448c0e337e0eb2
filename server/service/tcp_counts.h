#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

// What Linux has counted on this process's TCP connections. Elsewhere none are found.
namespace mien {

// The descriptors of the connections to a local port, by Peer::address.
std::map<std::string, int> FindConnections(int port);

// Nothing if the descriptor is no longer that peer's connection.
std::optional<int64_t> BytesReceived(int descriptor, const std::string& peer);

}  // namespace mien

#pragma once

#include "server/http/wire.h"

#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>

namespace mien {

using UpgradeRequest = boost::beast::http::request<boost::beast::http::string_body>;

// Answers the handshake. `on_open` is not called if that fails.
void AcceptWebSocket(std::shared_ptr<Wire> wire, const UpgradeRequest& request,
                     const std::string& protocol, OnSocketOpen on_open);

}  // namespace mien

#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <span>
#include <string_view>

namespace mien {

// Reads a message from the network, whole or in pieces. Throws if it is malformed, or has so many
// small fields that it would take many times its size.
void ParseRequest(std::span<const std::string_view> pieces, google::protobuf::Message& message);
inline void ParseRequest(std::string_view bytes, google::protobuf::Message& message) {
  ParseRequest(std::span(&bytes, 1), message);
}

// A message that has arrived. A worker takes it, so that the door's threads, which all clients
// share, do not spend the time to parse it.
template <typename Message>
struct Incoming {
  static Incoming Parsed(Message message) {
    const auto size = static_cast<int64_t>(message.ByteSizeLong());
    return {size, [message = std::move(message)]() mutable { return std::move(message); }};
  }

  int64_t bytes = 0;
  // Called once at most. May throw.
  std::function<Message()> take;
};

}  // namespace mien

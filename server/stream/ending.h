#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <string_view>

namespace mien {

// How a call ended.
struct Ending {
  // gRPC's numbers.
  enum Code : uint8_t {
    kOk = 0,
    kCancelled = 1,
    kInvalidArgument = 3,
    kDeadlineExceeded = 4,
    kNotFound = 5,
    kResourceExhausted = 8,
    kInternal = 13,
    kUnavailable = 14,
    kUnauthenticated = 16,
  };

  static Ending From(const std::exception& error);
  static Ending Unauthenticated() {
    return {kUnauthenticated, "the bearer token is missing or wrong"};
  }
  static Ending ShuttingDown() {
    return {kUnavailable, "the server is shutting down; connect again"};
  }
  // Of every code, as gRPC spells them.
  static const std::map<Code, std::string_view>& Names();

  std::string_view name() const { return Names().at(code); }

  Code code = kOk;
  std::string message;
};

}  // namespace mien

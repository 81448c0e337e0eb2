#pragma once

#include <optional>

#include "mien/v1/analysis.pb.h"
#include "server/http/http.h"

// What clients send, read into the engine's terms. Each function throws Error at bad input.

namespace mien {

// Browsers offer this subprotocol, and with it a token as "mien.bearer.BASE64URL", since a page
// cannot set a WebSocket's headers.
inline constexpr std::string_view kSocketProtocol = "mien.v1";

struct ImageQuery {
  v1::Options options;
  // The `source` of CSV rows, if they are wanted.
  std::optional<std::string> csv;
};

struct SocketQuery {
  std::optional<std::string> csv;
  // Added to the results' own, so that a stream can go on where an earlier one ended.
  int64_t frames_before = 0;
  int64_t time_before_us = 0;
  int64_t first_face_id = 0;
};

ImageQuery ReadImageQuery(std::string_view query);
SocketQuery ReadSocketQuery(std::string_view query);

// Text is JSON, and the rest is Protobuf's binary encoding.
v1::AnalyzeRequest ReadSocketMessage(const std::string& bytes, bool is_text);

// These two throw nothing.
bool OffersSocketProtocol(const HttpRequest& request);
// "Bearer TOKEN", from wherever the request has it, or empty.
std::string AuthorizationOf(const HttpRequest& request);

}  // namespace mien

#include "tests/fuzz/http_target.h"

#include <sstream>

#include "core/base/error.h"
#include "server/http/json.h"
#include "server/http/requests.h"
#include "server/http/site_guard.h"

namespace mien {
namespace {

void RequireJson(const std::string& text) {
  if (!IsJson(text)) throw std::logic_error("an answer is not JSON");
}

bool RunHttp(std::string_view bytes) {
  static const SiteGuard kGuard({"https://app.example.org"}, "127.0.0.1:8080", false);
  std::istringstream lines{std::string(bytes)};
  HttpRequest request;
  std::getline(lines, request.query);
  for (const char* name : {"host", "origin", "sec-websocket-protocol"})
    std::getline(lines, request.headers[name]);
  const std::string message(std::istreambuf_iterator<char>(lines), {});

  const std::string refusal = kGuard.WhyRefused(request);
  RequireJson(ErrorJson("PERMISSION_DENIED", refusal + AuthorizationOf(request)));
  try {
    if (OffersSocketProtocol(request)) {
      ReadSocketQuery(request.query);
      ReadSocketMessage(message, message.starts_with('{'));
    } else {
      const ImageQuery query = ReadImageQuery(request.query);
      RequireJson(ToJson(query.options, query.csv.value_or("")));
    }
  } catch (const Error& error) {
    RequireJson(ErrorJson("INVALID_ARGUMENT", error.what()));
    return false;
  }
  return refusal.empty();
}

std::vector<std::string> HttpSeeds() {
  const std::string socket =
      "csv=a%20b.mp4&frames_before=30&time_before_us=1000000&first_face_id=2\n[::1]:8080\n"
      "https://app.example.org\nmien.v1, mien.bearer.c2VjcmV0\n";
  v1::AnalyzeRequest packet;
  packet.mutable_packet()->set_data("packet");
  packet.mutable_packet()->set_pts(-3);
  return {
      R"(action_units=6,12&landmarks&model=d%C3%A9&baseline={"action_unit":4,"probability":0.5})"
      R"(&regions=[{"name":"a","box":{"width":9,"height":1e2}}]&csv=)"
      "\nlocalhost:8080\nhttp://localhost:8080\n\n",
      socket +
          R"({"config":{"live":true,"options":{"max_faces":1},"video":{"codec":"CODEC_VP8"}}})",
      socket + R"({"picture":{"id":"1","timestamp_us":-5,"encoded":"/9j/4A=="}})",
      socket + packet.SerializeAsString()};
}

}  // namespace

FuzzTarget HttpTarget() { return {RunHttp, HttpSeeds}; }

}  // namespace mien

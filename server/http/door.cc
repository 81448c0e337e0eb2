#include "server/http/door.h"

#include "server/http/calls.h"
#include "server/http/json.h"
#include "server/http/site_guard.h"
#include "server/web/files.h"

namespace mien {
namespace {

constexpr std::string_view kPagePolicy =
    "default-src 'self'; img-src 'self' blob: data:; media-src blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'";

// Adds what every answer carries. `origin` has passed the guard.
Responder ResponderFor(std::shared_ptr<Exchange> exchange, std::string_view origin) {
  return [exchange = std::move(exchange), origin = std::string(origin)](HttpResponse response) {
    response.headers.insert(
        response.headers.end(),
        {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}, {"Vary", "Origin"}});
    if (!origin.empty()) response.headers.emplace_back("Access-Control-Allow-Origin", origin);
    exchange->Respond(std::move(response));
  };
}

HttpResponse Preflight() {
  return {.headers = {{"Access-Control-Allow-Methods", "GET, POST"},
                      {"Access-Control-Allow-Headers", "Authorization, Content-Type"},
                      {"Access-Control-Allow-Private-Network", "true"},
                      {"Access-Control-Max-Age", "600"}}};
}

// Nothing if there is such a route, and the request is of its kind.
std::optional<HttpResponse> Mismatch(const HttpRequest& request) {
  const bool takes_body = request.path == "/v1/analyze-image";
  const bool is_socket = request.path == "/v1/analyze";
  if (!takes_body && !is_socket && request.path != "/v1/models" &&
      FindWebFile(request.path) == nullptr)
    return ErrorResponse(404, "NOT_FOUND", "try /, /v1/models, /v1/analyze-image or /v1/analyze");
  if (takes_body ? request.method != "POST" : request.method != "GET" && request.method != "HEAD") {
    const std::string allowed = takes_body ? "POST" : "GET, HEAD";
    HttpResponse response = ErrorResponse(405, "INVALID_ARGUMENT", "this route takes " + allowed);
    response.headers = {{"Allow", allowed}};
    return response;
  }
  if (is_socket && !request.wants_web_socket) {
    HttpResponse response = ErrorResponse(426, "INVALID_ARGUMENT", "this route is a WebSocket");
    response.headers = {{"Upgrade", "websocket"}};
    return response;
  }
  if (takes_body && request.Header("content-type").starts_with("multipart/")) {
    return ErrorResponse(
        400, "INVALID_ARGUMENT",
        "the body must be the picture itself, not a form: curl --data-binary @face.jpg");
  }
  return std::nullopt;
}

void ServeCall(Engine& engine, const HttpRequest& request, Exchange& exchange,
               const Responder& respond) {
  const std::optional<Caller> caller = engine.Authenticate(
      {request.peer_address, request.peer_certificate, AuthorizationOf(request)});
  if (!caller) return respond(ErrorResponse(Ending::Unauthenticated()));
  if (request.path == "/v1/models")
    return respond({200, "application/json", ToJson(engine.ListModels()) + "\n"});
  if (request.path == "/v1/analyze-image")
    return ServeImage(engine, *caller, ReadImageQuery(request.query), exchange, respond);
  exchange.Upgrade(std::string(OffersSocketProtocol(request) ? kSocketProtocol : ""),
                   [&engine, caller = *caller,
                    query = ReadSocketQuery(request.query)](std::shared_ptr<WebSocket> socket) {
                     return ServeStream(engine, caller, query, std::move(socket));
                   });
}

void Route(Engine& engine, const SiteGuard& guard, const HttpRequest& request,
           const std::shared_ptr<Exchange>& exchange) {
  if (const std::string reason = guard.WhyRefused(request); !reason.empty())
    return ResponderFor(exchange, {})(ErrorResponse(403, "PERMISSION_DENIED", reason));
  const Responder respond = ResponderFor(exchange, request.Header("origin"));
  if (request.method == "OPTIONS") return respond(Preflight());
  if (std::optional<HttpResponse> refusal = Mismatch(request)) return respond(*std::move(refusal));
  if (const WebFile* file = FindWebFile(request.path)) {
    return respond({200,
                    std::string(file->type),
                    std::string(file->text),
                    {{"Content-Security-Policy", std::string(kPagePolicy)}}});
  }
  try {
    ServeCall(engine, request, *exchange, respond);
  } catch (const Error& error) {
    respond(ErrorResponse(Ending::From(error)));
  }
}

}  // namespace

std::unique_ptr<HttpServer> OpenHttpDoor(Engine& engine, const HttpDoorOptions& options) {
  constexpr int kWorkersForEachThread = 4;
  constexpr int kLongestPatience = 10;
  return std::make_unique<HttpServer>(
      HttpServerOptions{
          .address = options.listen,
          .threads = 1 + (engine.workers - 1) / kWorkersForEachThread,
          .patience = std::chrono::seconds(std::min(engine.limits.idle_seconds, kLongestPatience)),
          .tls = [&engine] { return engine.access.tls(); }},
      [&engine,
       guard = SiteGuard(options.allowed_origins, options.listen, engine.access.tls() != nullptr)](
          const HttpRequest& request, const std::shared_ptr<Exchange>& exchange) {
        Route(engine, guard, request, exchange);
      });
}

}  // namespace mien

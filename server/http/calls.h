#pragma once

#include "server/http/requests.h"
#include "server/stream/engine.h"

// The engine's calls, carried over HTTP.

namespace mien {

using Responder = std::function<void(HttpResponse)>;

HttpResponse ErrorResponse(const Ending& ending);

// AnalyzeImage, with the request's body as the picture.
void ServeImage(Engine& engine, const Caller& caller, ImageQuery query, Exchange& exchange,
                Responder respond);

// Analyze. Gives what takes the socket's messages.
std::shared_ptr<Recipient> ServeStream(Engine& engine, const Caller& caller, SocketQuery query,
                                       std::shared_ptr<WebSocket> socket);

}  // namespace mien

#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// HTTP and WebSocket as the routes see them. Beast, which is slow to compile, stays behind this.

namespace mien {

struct TlsFiles;

struct HttpRequest {
  // Empty if it is missing.
  std::string_view Header(const std::string& lower_case_name) const {
    const auto header = headers.find(lower_case_name);
    return header == headers.end() ? std::string_view() : header->second;
  }

  std::string method;
  std::string path;
  // After the "?", not yet decoded.
  std::string query;
  // Repeated ones are joined with commas.
  std::map<std::string, std::string> headers;
  bool wants_web_socket = false;
  // "1.2.3.4:567" or "[::1]:567".
  std::string peer_address;
  // The client's verified certificate as PEM, if it gave one.
  std::string peer_certificate;
};

struct HttpResponse {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

// Takes a request's body, or a WebSocket's messages. It is called on a thread that serves other
// connections too, so it must not block.
class Recipient {
 public:
  virtual ~Recipient() = default;

  // The message has grown, or will, to this size. False stops the reading.
  virtual bool Expect(size_t bytes, bool is_text) = 0;
  virtual void OnMessage(std::string bytes, bool is_text) = 0;
  // The client has gone, or has broken the protocol.
  virtual void OnLost() = 0;
};

// Any thread may call it. At most one Read and one Write may be outstanding.
class WebSocket {
 public:
  virtual ~WebSocket() = default;

  virtual void Read() = 0;
  virtual void Write(std::string text, std::function<void(bool ok)> done) = 0;
  // Sends `last_text` unless it is empty, closes, and lets go of the recipient. It must be called.
  virtual void Close(uint16_t code, std::string reason, std::string last_text) = 0;
  // Makes what is outstanding fail.
  virtual void Abort() = 0;
};

// What it asks of the socket waits until it has returned the socket's recipient.
using OnSocketOpen = std::function<std::shared_ptr<Recipient>(std::shared_ptr<WebSocket>)>;

// A request whose headers have come. It gets one Respond, or one Upgrade.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // Any thread may call it, also while the body is being read.
  virtual void Respond(HttpResponse response) = 0;
  // Only within the handler. The recipient is kept until Respond, and limits the time.
  virtual void ReadBody(std::shared_ptr<Recipient> recipient) = 0;
  // Only within the handler. `protocol` may be empty.
  virtual void Upgrade(const std::string& protocol, OnSocketOpen on_open) = 0;
};

struct HttpServerOptions {
  // HOST:PORT or [IPv6]:PORT. Port 0 takes a free one.
  std::string address;
  int threads = 1;
  // For the TLS handshake and a request's headers, and between requests.
  std::chrono::seconds patience{10};
  // Asked at each connection. Unset, or giving null, for none.
  std::function<std::shared_ptr<const TlsFiles>()> tls;
};

class Listener;

class HttpServer {
 public:
  using Handler = std::function<void(const HttpRequest&, const std::shared_ptr<Exchange>&)>;

  // Throws if it cannot listen there.
  HttpServer(const HttpServerOptions& options, Handler handler);
  // Gives last words a second to leave, cuts the rest, and waits until every exchange has had its
  // Respond and every WebSocket its Close.
  ~HttpServer();

  int port() const;

 private:
  Handler handler_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace mien

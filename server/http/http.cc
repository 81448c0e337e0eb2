#include "server/http/http.h"

#include <fmt/core.h>

#include "server/http/web_socket.h"

#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/websocket/rfc6455.hpp>

#include "server/http/address.h"
#include "server/http/json.h"

namespace mien {
namespace {

namespace http = boost::beast::http;

std::string Copy(boost::beast::string_view text) { return {text.data(), text.size()}; }

// HTTP/1.1 on one wire, a request at a time.
class Connection final : public Exchange, public std::enable_shared_from_this<Connection> {
 public:
  Connection(std::shared_ptr<Wire> wire, const HttpServer::Handler& handler,
             std::chrono::seconds patience)
      : wire_(std::move(wire)), handler_(handler), patience_(patience) {}

  void ReadHeaders() {
    parser_ = std::make_unique<Parser>();
    parser_->header_limit(kHeaderBytes);
    // The recipient limits it.
    parser_->body_limit(std::numeric_limits<int64_t>::max());
    responding_ = false;
    wire_->SetIdle(patience_, [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->OnLate();
    });
    reading_ = true;
    http::async_read_some(*wire_, buffer_, *parser_, Then(&Connection::OnHeaders));
  }

  void Respond(HttpResponse response) override {
    wire_->Run(
        [self = shared_from_this(), response = std::move(response)] { self->Send(response); });
  }

  void ReadBody(std::shared_ptr<Recipient> recipient) override {
    if (responding_) return;
    recipient_ = recipient;
    wire_->SetBusy([recipient] { recipient->OnLost(); });
    if (!recipient->Expect(parser_->content_length().value_or(0), false)) return;
    buffer_.reserve(kReadBytes);
    if (!boost::beast::iequals(parser_->get()[http::field::expect], "100-continue"))
      return ReadMoreBody();
    Write("HTTP/1.1 100 Continue\r\n\r\n");
  }

  void Upgrade(const std::string& protocol, OnSocketOpen on_open) override {
    AcceptWebSocket(wire_, parser_->release(), protocol, std::move(on_open));
  }

 private:
  using Parser = http::request_parser<http::string_body>;

  static constexpr uint32_t kHeaderBytes = 32 << 10;
  static constexpr size_t kReadBytes = 64 << 10;

  Wire::Done Then(void (Connection::*next)(boost::system::error_code)) {
    return [self = shared_from_this(), next](boost::system::error_code error, size_t /*bytes*/) {
      (*self.*next)(error);
    };
  }

  void OnLate() {
    if (answered_before_ && !parser_->got_some()) return wire_->Close();
    Send(ErrorResponse(
        408, "DEADLINE_EXCEEDED",
        fmt::format("the request's headers did not come within {} s", patience_.count())));
  }

  void OnHeaders(boost::system::error_code error) {
    reading_ = false;
    if (responding_) return Discard({});
    if (error == http::error::header_limit) {
      return Send(
          ErrorResponse(431, "RESOURCE_EXHAUSTED",
                        fmt::format("the headers are over the limit of {} bytes", kHeaderBytes)));
    }
    if (error && error != http::error::end_of_stream &&
        error.category() == make_error_code(http::error::bad_method).category()) {
      return Send(
          ErrorResponse(400, "INVALID_ARGUMENT", "this is not HTTP/1.1: " + error.message()));
    }
    if (error) return;
    if (parser_->is_header_done()) return handler_(Request(), shared_from_this());
    reading_ = true;
    http::async_read_some(*wire_, buffer_, *parser_, Then(&Connection::OnHeaders));
  }

  HttpRequest Request() const {
    const UpgradeRequest& message = parser_->get();
    const std::string target = Copy(message.target());
    const size_t mark = std::min(target.find('?'), target.size());
    HttpRequest request{.method = Copy(message.method_string()),
                        .path = target.substr(0, mark),
                        .query = target.substr(std::min(mark + 1, target.size())),
                        .wants_web_socket = boost::beast::websocket::is_upgrade(message),
                        .peer_address = wire_->PeerAddress(),
                        .peer_certificate = wire_->PeerCertificate()};
    for (const auto& field : message) {
      std::string& value = request.headers[LowerCase(Copy(field.name_string()))];
      value += (value.empty() ? "" : ",") + Copy(field.value());
    }
    return request;
  }

  void ReadMoreBody() {
    if (parser_->is_done()) {
      return std::shared_ptr(recipient_)->OnMessage(std::move(parser_->get().body()), false);
    }
    reading_ = true;
    http::async_read_some(*wire_, buffer_, *parser_, Then(&Connection::OnBody));
  }

  void OnBody(boost::system::error_code error) {
    reading_ = false;
    if (responding_) return Discard({});
    // Its own copy, since the recipient may respond at once.
    const std::shared_ptr<Recipient> recipient = recipient_;
    if (error) return recipient->OnLost();
    if (parser_->chunked() && !recipient->Expect(parser_->get().body().size(), false)) return;
    if (!responding_) ReadMoreBody();
  }

  void Send(const HttpResponse& response) {
    responding_ = answered_before_ = true;
    recipient_.reset();
    keep_alive_ = parser_->is_done() && parser_->keep_alive() && !reading_;
    std::string text = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n",
        response.status, Copy(http::obsolete_reason(http::int_to_status(response.status))),
        response.content_type, response.body.size(), keep_alive_ ? "keep-alive" : "close");
    for (const auto& [name, value] : response.headers)
      text += fmt::format("{}: {}\r\n", name, value);
    text += "\r\n";
    if (parser_->get().method() != http::verb::head) text += response.body;
    wire_->SetIdle(patience_);
    Write(text);
    if (!keep_alive_ && !reading_) Discard({});
  }

  void Write(const std::string& text) {
    unwritten_ += text;
    if (!being_written_.empty()) return;
    being_written_.swap(unwritten_);
    boost::asio::async_write(*wire_, boost::asio::buffer(being_written_),
                             Then(&Connection::OnWritten));
  }

  void OnWritten(boost::system::error_code error) {
    being_written_ = std::string();
    if (error) wire_->Close();
    if (!unwritten_.empty()) return Write({});
    // That was the "100 Continue".
    if (!responding_) return ReadMoreBody();
    keep_alive_ ? ReadHeaders() : wire_->StopSending();
  }

  // Closing with bytes unread would reset the connection, and the client might never see why its
  // body was refused.
  void Discard(boost::system::error_code error) {
    std::string().swap(parser_->get().body());
    buffer_.clear();
    if (!error) wire_->async_read_some(buffer_.prepare(kReadBytes), Then(&Connection::Discard));
  }

  std::shared_ptr<Wire> wire_;
  const HttpServer::Handler& handler_;
  std::chrono::seconds patience_;
  boost::beast::flat_buffer buffer_{kReadBytes};
  std::unique_ptr<Parser> parser_;
  std::shared_ptr<Recipient> recipient_;
  std::string being_written_;
  std::string unwritten_;
  bool reading_ = false;
  bool responding_ = false;
  bool keep_alive_ = false;
  bool answered_before_ = false;
};

}  // namespace

HttpServer::HttpServer(const HttpServerOptions& options, Handler handler)
    : handler_(std::move(handler)),
      listener_(
          Listener::Start(options, [this, patience = options.patience](std::shared_ptr<Wire> wire) {
            std::make_shared<Connection>(std::move(wire), handler_, patience)->ReadHeaders();
          })) {}

HttpServer::~HttpServer() = default;

int HttpServer::port() const { return listener_->port(); }

}  // namespace mien

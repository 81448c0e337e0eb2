#include "server/http/web_socket.h"

#include <boost/asio/post.hpp>
#include <boost/beast/websocket/stream.hpp>

namespace mien {

// Beast finds these two by their names.
void beast_close_socket(Wire& wire) { wire.Close(); }

template <class Handler>
void async_teardown(boost::beast::role_type /*role*/, Wire& wire, Handler&& handler) {
  wire.StopSending();
  boost::asio::post(wire.get_executor(), [done = std::forward<Handler>(handler)]() mutable {
    done(boost::system::error_code());
  });
}

namespace {

namespace websocket = boost::beast::websocket;

class BeastSocket final : public WebSocket, public std::enable_shared_from_this<BeastSocket> {
 public:
  explicit BeastSocket(std::shared_ptr<Wire> wire) : wire_(std::move(wire)), stream_(*wire_) {
    stream_.auto_fragment(false);
    // The recipient limits it.
    stream_.read_message_max(0);
  }

  void Accept(const UpgradeRequest& request, const std::string& protocol, OnSocketOpen on_open) {
    stream_.set_option(
        websocket::stream_base::decorator([protocol](websocket::response_type& response) {
          response.set(boost::beast::http::field::server, "Mien");
          if (!protocol.empty())
            response.set(boost::beast::http::field::sec_websocket_protocol, protocol);
        }));
    wire_->SetIdle(kHandshakePatience);
    stream_.async_accept(request, [self = shared_from_this(),
                                   on_open = std::move(on_open)](boost::system::error_code error) {
      if (error) return;
      self->recipient_ = on_open(self);
      self->wire_->SetBusy([recipient = self->recipient_] { recipient->OnLost(); });
    });
  }

  void Read() override {
    Later([this] { ReadSome(); });
  }

  void Write(std::string text, std::function<void(bool)> done) override {
    Later([this, text = std::move(text), done = std::move(done)]() mutable {
      Send(std::move(text), std::move(done));
    });
  }

  void Close(uint16_t code, std::string reason, std::string last_text) override {
    Later([this, code, reason = std::move(reason), text = std::move(last_text)]() mutable {
      recipient_.reset();
      if (!reading_) std::string().swap(message_);
      wire_->SetIdle(kHandshakePatience);
      const auto close = [self = shared_from_this(), code, reason](bool ok) {
        if (!ok || !self->stream_.is_open()) return self->wire_->Close();
        self->stream_.async_close(
            websocket::close_reason(static_cast<websocket::close_code>(code), reason),
            [self](boost::system::error_code /*error*/) { self->wire_->Close(); });
      };
      text.empty() ? close(true) : Send(std::move(text), close);
    });
  }

  void Abort() override {
    Later([this] { wire_->Close(); });
  }

 private:
  static constexpr std::chrono::seconds kHandshakePatience{5};
  static constexpr size_t kStepBytes = 32 << 10;

  void Later(std::function<void()> work) {
    boost::asio::post(wire_->get_executor(),
                      [self = shared_from_this(), work = std::move(work)] { work(); });
  }

  void ReadSome() {
    if (!recipient_) return;
    // A frame's header may claim any size, so room is made only as the bytes come.
    if (message_.size() < received_ + kStepBytes) message_.resize(received_ + kStepBytes);
    reading_ = true;
    stream_.async_read_some(
        boost::asio::buffer(message_) + received_,
        [self = shared_from_this()](boost::system::error_code error, size_t bytes) {
          self->OnSome(error, bytes);
        });
  }

  void OnSome(boost::system::error_code error, size_t bytes) {
    reading_ = false;
    received_ += bytes;
    if (!recipient_) return std::string().swap(message_);
    if (error) return recipient_->OnLost();
    const bool is_text = stream_.got_text();
    if (!recipient_->Expect(received_, is_text)) return;
    if (!stream_.is_message_done()) return ReadSome();
    const size_t size = std::exchange(received_, 0);
    // A short one is copied, so that the room stays for the next.
    std::string whole = size < kStepBytes ? message_.substr(0, size) : std::exchange(message_, {});
    whole.resize(size);
    recipient_->OnMessage(std::move(whole), is_text);
  }

  void Send(std::string text, std::function<void(bool)> done) {
    being_written_ = std::move(text);
    stream_.async_write(boost::asio::buffer(being_written_),
                        [self = shared_from_this(), done = std::move(done)](
                            boost::system::error_code error, size_t /*bytes*/) { done(!error); });
  }

  std::shared_ptr<Wire> wire_;
  // Without compression, by which a small message could unpack to any size.
  websocket::stream<Wire&, false> stream_;
  std::shared_ptr<Recipient> recipient_;
  std::string message_;
  size_t received_ = 0;
  bool reading_ = false;
  std::string being_written_;
};

}  // namespace

void AcceptWebSocket(std::shared_ptr<Wire> wire, const UpgradeRequest& request,
                     const std::string& protocol, OnSocketOpen on_open) {
  std::make_shared<BeastSocket>(std::move(wire))->Accept(request, protocol, std::move(on_open));
}

}  // namespace mien

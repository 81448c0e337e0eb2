#include <openssl/pem.h>

#include <utility>

#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <list>
#include <mutex>
#include <sstream>
#include <thread>

#include "core/base/error.h"
#include "server/http/address.h"
#include "server/http/wire.h"
#include "server/stream/access.h"
#include "server/stream/log.h"

namespace mien {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Tcp = asio::ip::tcp;
using Socket = asio::basic_stream_socket<Tcp, Wire::executor_type>;
using WorkGuard = asio::executor_work_guard<Wire::executor_type>;

// A thread that runs until it is destroyed and has no work left.
class Loop {
 public:
  Loop() = default;
  ~Loop() {
    guard_.reset();
    thread_.join();
  }

  Wire::executor_type executor() { return context_.get_executor(); }

 private:
  void Run() {
    while (!context_.stopped()) {
      try {
        context_.run();
      } catch (const std::exception& error) {
        Log(LogLevel::kError, fmt::format("an HTTP connection failed: {}", error.what()));
      }
    }
  }

  asio::io_context context_{1};
  WorkGuard guard_{context_.get_executor()};
  std::thread thread_{[this] { Run(); }};
};

class TcpWire;

// The open connections. The idle ones are in the order in which they became so.
struct Roster {
  using List = std::list<std::weak_ptr<TcpWire>>;

  std::mutex mutex;
  List idle;
  List busy;
};

class TcpWire final : public Wire, public std::enable_shared_from_this<TcpWire> {
 public:
  TcpWire(Socket socket, std::shared_ptr<asio::ssl::context> tls, Roster& roster)
      : guard_(socket.get_executor()),
        roster_(roster),
        socket_(std::move(socket)),
        tls_context_(std::move(tls)) {
    error_code ignored;
    ignored = socket_.set_option(Tcp::no_delay(true), ignored);
    if (tls_context_) tls_.emplace(socket_, *tls_context_);
  }

  ~TcpWire() override {
    const std::scoped_lock lock(roster_.mutex);
    if (list_ != nullptr) list_->erase(place_);
  }

  // Before any other thread knows of it.
  void Enrol() { MoveTo(roster_.idle); }

  void Handshake(const std::function<void()>& then) {
    if (!tls_) return then();
    tls_->async_handshake(asio::ssl::stream_base::server, [then](error_code error) {
      if (!error) then();
    });
  }

  void CloseSoon() {
    last_second_.expires_after(std::chrono::seconds(1));
    last_second_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) self->Close();
    });
  }

  executor_type get_executor() override { return guard_.get_executor(); }
  void Run(std::function<void()> work) override { asio::dispatch(get_executor(), std::move(work)); }

  void SetIdle(std::chrono::seconds patience, std::function<void()> on_late) override {
    on_cut_ = {};
    MoveTo(roster_.idle);
    timer_.expires_after(patience);
    timer_.async_wait([weak = weak_from_this(), turn = ++turn_,
                       on_late = std::move(on_late)](error_code /*cancelled*/) {
      // A timer that has fired cannot be cancelled, so count instead.
      if (const auto self = weak.lock(); self && self->turn_ == turn)
        on_late ? on_late() : self->Close();
    });
  }

  void SetBusy(std::function<void()> on_cut) override {
    on_cut_ = std::move(on_cut);
    MoveTo(roster_.busy);
    ++turn_;
    timer_.cancel();
  }

  void StopSending() override {
    error_code ignored;
    ignored = socket_.shutdown(Socket::shutdown_send, ignored);
  }

  void Close() override {
    error_code ignored;
    ignored = socket_.close(ignored);
    if (on_cut_) std::exchange(on_cut_, {})();
  }

  std::string PeerAddress() override {
    error_code ignored;
    Tcp::endpoint peer = socket_.remote_endpoint(ignored);
    if (peer.address().is_v6() && peer.address().to_v6().is_v4_mapped())
      peer.address(make_address_v4(asio::ip::v4_mapped, peer.address().to_v6()));
    return (std::ostringstream() << peer).str();
  }

  std::string PeerCertificate() override {
    X509* certificate = tls_ ? SSL_get0_peer_certificate(tls_->native_handle()) : nullptr;
    if (certificate == nullptr) return {};
    const std::unique_ptr<BIO, decltype(&BIO_free)> pem(BIO_new(BIO_s_mem()), BIO_free);
    PEM_write_bio_X509(pem.get(), certificate);
    char* text = nullptr;
    const auto size = static_cast<size_t>(BIO_get_mem_data(pem.get(), &text));
    return {text, size};
  }

 private:
  using Timer =
      asio::basic_waitable_timer<std::chrono::steady_clock,
                                 asio::wait_traits<std::chrono::steady_clock>, executor_type>;

  void ReadSome(asio::mutable_buffer buffer, Done done) override {
    if (tls_) return tls_->async_read_some(buffer, std::move(done));
    socket_.async_read_some(buffer, std::move(done));
  }

  void WriteSome(const std::vector<asio::const_buffer>& buffers, Done done) override {
    if (tls_) return tls_->async_write_some(buffers, std::move(done));
    socket_.async_write_some(buffers, std::move(done));
  }

  void MoveTo(Roster::List& list) {
    const std::scoped_lock lock(roster_.mutex);
    if (list_ != nullptr) list_->erase(place_);
    list_ = &list;
    place_ = list.insert(list.end(), weak_from_this());
  }

  // First, so that its thread outlives the other members.
  WorkGuard guard_;
  Roster& roster_;
  Roster::List* list_ = nullptr;
  Roster::List::iterator place_;
  Socket socket_;
  std::shared_ptr<asio::ssl::context> tls_context_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  Timer timer_{guard_.get_executor()};
  Timer last_second_{guard_.get_executor()};
  uint64_t turn_ = 0;
  std::function<void()> on_cut_;
};

std::shared_ptr<asio::ssl::context> MakeTlsContext(const TlsFiles& files) {
  auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  context->use_certificate_chain(asio::buffer(files.certificate));
  context->use_private_key(asio::buffer(files.key), asio::ssl::context::pem);
  if (!files.client_ca.empty()) {
    context->add_certificate_authority(asio::buffer(files.client_ca));
    context->set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
    // Without a name, OpenSSL fails every client that tries to resume a session.
    constexpr std::array<unsigned char, 4> kName = {'m', 'i', 'e', 'n'};
    SSL_CTX_set_session_id_context(context->native_handle(), kName.data(), kName.size());
  }
  return context;
}

class TcpListener final : public Listener {
 public:
  TcpListener(HttpServerOptions options, std::function<void(std::shared_ptr<Wire>)> serve)
      : options_(std::move(options)), serve_(std::move(serve)), loops_(options_.threads) {
    const Address address = SplitAddress(options_.address);
    try {
      const auto found = Tcp::resolver(accepting_).resolve(address.host, address.port);
      // "localhost" may be both, and then IPv4 is what every client tries.
      const auto ipv4 = std::ranges::find_if(
          found, [](const auto& entry) { return entry.endpoint().address().is_v4(); });
      const Tcp::endpoint place = *(ipv4 == found.end() ? found.begin() : ipv4);
      acceptor_.open(place.protocol());
      acceptor_.set_option(Tcp::acceptor::reuse_address(true));
      if (place.address().is_v6()) acceptor_.set_option(asio::ip::v6_only(false));
      acceptor_.bind(place);
      acceptor_.listen();
      port_ = acceptor_.local_endpoint().port();
    } catch (const boost::system::system_error& error) {
      throw Error("cannot listen on {}: {}", options_.address, error.code().message());
    }
    Accept();
    thread_ = std::thread([this] { accepting_.run(); });
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): nothing can go on if its threads cannot be ended.
  ~TcpListener() override {
    accepting_.stop();
    thread_.join();
    // The accept that is under way counts as work of a loop.
    error_code ignored;
    ignored = acceptor_.close(ignored);
    accepting_.restart();
    accepting_.run();
    std::unique_lock lock(roster_.mutex);
    Roster::List all = roster_.idle;
    all.insert(all.end(), roster_.busy.begin(), roster_.busy.end());
    lock.unlock();
    for (const std::weak_ptr<TcpWire>& weak : all) {
      if (const auto wire = weak.lock()) wire->Run([wire] { wire->CloseSoon(); });
    }
    loops_.clear();
  }

  int port() const override { return port_; }

 private:
  // They take up to 150 kB each, which no call's share of the memory covers.
  static constexpr size_t kMostIdle = 256;

  void Accept() {
    const Wire::executor_type home = loops_[accepted_++ % loops_.size()].executor();
    acceptor_.async_accept(home, [this](error_code error, Socket socket) {
      if (!acceptor_.is_open()) return;
      try {
        if (error) throw boost::system::system_error(error);
        Welcome(std::move(socket));
        CloseIdleBeyond(kMostIdle);
      } catch (const std::exception& failure) {
        // Most likely there are no file descriptors left.
        Log(LogLevel::kWarning, fmt::format("cannot accept a connection: {}", failure.what()));
        CloseIdleBeyond(0);
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      }
      Accept();
    });
  }

  void Welcome(Socket socket) {
    if (const auto files = options_.tls ? options_.tls() : nullptr; files != tls_files_) {
      tls_context_ = MakeTlsContext(*files);
      tls_files_ = files;
    }
    const auto wire = std::make_shared<TcpWire>(std::move(socket), tls_context_, roster_);
    wire->Enrol();
    wire->Run([this, wire] {
      wire->SetIdle(options_.patience, {});
      wire->Handshake([this, wire] { serve_(wire); });
    });
  }

  void CloseIdleBeyond(size_t most) {
    std::unique_lock lock(roster_.mutex);
    Roster::List oldest;
    std::copy_n(roster_.idle.begin(), roster_.idle.size() - std::min(most, roster_.idle.size()),
                std::back_inserter(oldest));
    lock.unlock();
    for (const std::weak_ptr<TcpWire>& weak : oldest) {
      if (const auto wire = weak.lock()) wire->Run([wire] { wire->Close(); });
    }
  }

  HttpServerOptions options_;
  std::function<void(std::shared_ptr<Wire>)> serve_;
  Roster roster_;
  std::deque<Loop> loops_;

  // These belong to the accepting thread.
  asio::io_context accepting_{1};
  Tcp::acceptor acceptor_{accepting_};
  std::shared_ptr<const TlsFiles> tls_files_;
  std::shared_ptr<asio::ssl::context> tls_context_;
  size_t accepted_ = 0;
  int port_ = 0;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Listener> Listener::Start(const HttpServerOptions& options,
                                          std::function<void(std::shared_ptr<Wire>)> serve) {
  return std::make_unique<TcpListener>(options, std::move(serve));
}

}  // namespace mien

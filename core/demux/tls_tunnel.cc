#include "core/demux/tls_tunnel.h"

#include <netinet/in.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "core/base/error.h"

namespace mien {
namespace {

struct OpenSslDeleter {
  void operator()(BIO* bio) const { BIO_free_all(bio); }
  void operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
};
using Bio = std::unique_ptr<BIO, OpenSslDeleter>;

constexpr int kTunnelPollMilliseconds = 50;

std::string OpenSslReason() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  return reason != nullptr ? reason : "the connection was closed";
}

// A certificate that is itself in the user's file is the camera's, whatever name it bears.
int ForgiveNameOfOwnCertificate(int trusted, X509_STORE_CTX* check) {
  const int error = X509_STORE_CTX_get_error(check);
  if (trusted == 0 &&
      (error == X509_V_ERR_HOSTNAME_MISMATCH || error == X509_V_ERR_IP_ADDRESS_MISMATCH) &&
      X509_STORE_CTX_get_num_untrusted(check) == 0) {
    X509_STORE_CTX_set_error(check, X509_V_OK);
    return 1;
  }
  return trusted;
}

Bio MakeTlsClient(const std::string& host, int port, const CameraOptions& options) {
  const std::unique_ptr<SSL_CTX, OpenSslDeleter> context(SSL_CTX_new(TLS_client_method()));
  if (!context) throw std::bad_alloc();
  const bool own_ca = !options.ca_file.empty();
  if (!own_ca) {
    SSL_CTX_set_default_verify_paths(context.get());
  } else if (SSL_CTX_load_verify_locations(context.get(), options.ca_file.c_str(), nullptr) != 1) {
    throw Error("{} holds no certificate in PEM: {}", options.ca_file.string(), OpenSslReason());
  }
  SSL_CTX_set_verify(context.get(), options.insecure ? SSL_VERIFY_NONE : SSL_VERIFY_PEER,
                     own_ca ? ForgiveNameOfOwnCertificate : nullptr);
  Bio client(BIO_new_ssl_connect(context.get()));
  if (!client) throw std::bad_alloc();
  SSL* tls = nullptr;
  BIO_get_ssl(client.get(), &tls);
  X509_VERIFY_PARAM* rules = SSL_get0_param(tls);
  if (own_ca) X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_PARTIAL_CHAIN);
  if (X509_VERIFY_PARAM_set1_ip_asc(rules, host.c_str()) != 1) {
    if (host.empty() || SSL_set1_host(tls, host.c_str()) != 1) throw Error("it names no host");
    SSL_set_tlsext_host_name(tls, host.c_str());
  }
  BIO_set_conn_hostname(client.get(), fmt::format("[{}]:{}", host, port).c_str());
  BIO_set_nbio(client.get(), 1);
  return client;
}

pollfd WaitOf(BIO* bio) {
  const bool writes = BIO_should_write(bio) != 0 || BIO_should_io_special(bio) != 0;
  return {.fd = static_cast<int>(BIO_get_fd(bio, nullptr)),
          .events = static_cast<short>(writes ? POLLOUT : POLLIN)};
}

}  // namespace

class TlsTunnel::Impl {
 public:
  Impl(const std::string& host, int camera_port, const CameraOptions& options)
      : camera_(MakeTlsClient(host, camera_port, options)) {
    if (listener_) BIO_set_nbio_accept(listener_.get(), 1);
    if (!listener_ || BIO_do_accept(listener_.get()) <= 0)
      throw Error("cannot listen on 127.0.0.1: {}", OpenSslReason());
    sockaddr_in address{};
    socklen_t size = sizeof address;
    getsockname(WaitOf(listener_.get()).fd, reinterpret_cast<sockaddr*>(&address), &size);
    port = ntohs(address.sin_port);
    connected = handshake_.get_future();
    thread_ = std::thread([this] { Run(); });
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    closing_ = true;
    thread_.join();
  }

  int port = 0;
  std::future<void> connected;

 private:
  void Run() {
    // A write to a closed connection must fail, and not end the program.
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    try {
      ShakeHands();
      handshake_.set_value();
      if (const Bio near = AcceptOne()) Carry(near.get());
    } catch (const Error&) {
      handshake_.set_exception(std::current_exception());
    }
    camera_.reset();
  }

  bool Await(BIO* bio) const {
    pollfd wait = WaitOf(bio);
    poll(&wait, 1, kTunnelPollMilliseconds);
    return !closing_;
  }

  void ShakeHands() {
    ERR_clear_error();
    while (BIO_do_handshake(camera_.get()) <= 0) {
      if (BIO_should_retry(camera_.get()) != 0 && Await(camera_.get())) continue;
      SSL* tls = nullptr;
      BIO_get_ssl(camera_.get(), &tls);
      const long verdict = SSL_get_verify_result(tls);
      if (verdict == X509_V_OK) throw Error("cannot open it: {}", OpenSslReason());
      throw Error(
          "the camera's certificate is not trusted ({}), so nothing was sent; give it or its "
          "authority's with --camera-ca",
          X509_verify_cert_error_string(verdict));
    }
  }

  Bio AcceptOne() {
    const Bio listener = std::move(listener_);
    pollfd wait{.fd = WaitOf(listener.get()).fd, .events = POLLIN};
    while (!closing_) {
      if (poll(&wait, 1, kTunnelPollMilliseconds) <= 0 || BIO_do_accept(listener.get()) <= 0)
        continue;
      Bio near(BIO_pop(listener.get()));
      BIO_socket_nbio(WaitOf(near.get()).fd, 1);
      return near;
    }
    return nullptr;
  }

  // Moves what has come. False once either end has closed.
  bool Move(BIO* from, BIO* to) const {
    std::array<char, 1 << 14> bytes{};
    const int count = BIO_read(from, bytes.data(), bytes.size());
    if (count <= 0) return BIO_should_retry(from) != 0;
    for (int sent = 0; sent < count;) {
      const int step = BIO_write(to, &bytes[sent], count - sent);
      if (step <= 0 && (BIO_should_retry(to) == 0 || !Await(to))) return false;
      sent += std::max(step, 0);
    }
    return true;
  }

  void Carry(BIO* near) const {
    // The request that ends the session comes just before the tunnel is closed.
    for (bool last = false; !last;) {
      last = closing_;
      if (!Move(near, camera_.get()) || !Move(camera_.get(), near)) return;
      std::array<pollfd, 2> waits = {WaitOf(near), WaitOf(camera_.get())};
      if (BIO_pending(camera_.get()) == 0)
        poll(waits.data(), waits.size(), last ? 0 : kTunnelPollMilliseconds);
    }
  }

  Bio camera_;
  Bio listener_{BIO_new_accept("127.0.0.1:0")};
  std::promise<void> handshake_;
  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

TlsTunnel::TlsTunnel(const std::string& host, int port, const CameraOptions& options,
                     const std::function<bool()>& interrupted)
    : impl_(std::make_unique<Impl>(host, port, options)) {
  const std::chrono::milliseconds pause(kTunnelPollMilliseconds);
  while (impl_->connected.wait_for(pause) != std::future_status::ready) {
    if (interrupted()) throw Error("cannot open it: the camera does not answer");
  }
  impl_->connected.get();
}

TlsTunnel::~TlsTunnel() = default;

int TlsTunnel::port() const { return impl_->port; }

}  // namespace mien

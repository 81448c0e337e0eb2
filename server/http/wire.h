#pragma once

#include <utility>  // Asio 1.18 uses it without including it.

#include <boost/asio/async_result.hpp>
#include <boost/asio/buffer.hpp>
#include <boost/asio/io_context.hpp>

#include "server/http/http.h"

namespace mien {

// A client's connection, plain or TLS. It is an Asio stream that hides which, and its handlers'
// types too, so that Beast's templates are compiled once and apart from OpenSSL's.
//
// Each belongs to one thread, which runs all its handlers. Only Run is for other threads.
class Wire {
 public:
  using executor_type = boost::asio::io_context::executor_type;
  using Done = std::function<void(boost::system::error_code, size_t)>;

  virtual ~Wire() = default;

  virtual executor_type get_executor() = 0;

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    auto first = boost::asio::buffer_sequence_begin(buffers);
    const auto end = boost::asio::buffer_sequence_end(buffers);
    while (first != end && boost::asio::mutable_buffer(*first).size() == 0) ++first;
    ReadSome(first == end ? boost::asio::mutable_buffer() : boost::asio::mutable_buffer(*first),
             Erased(std::forward<Handler>(handler)));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    WriteSome(
        {boost::asio::buffer_sequence_begin(buffers), boost::asio::buffer_sequence_end(buffers)},
        Erased(std::forward<Handler>(handler)));
  }

  virtual void Run(std::function<void()> work) = 0;

  // From now on no call accounts for this connection. So it may be closed to make room for newer
  // ones, and after `patience` it gets `on_late`, or is closed.
  virtual void SetIdle(std::chrono::seconds patience, std::function<void()> on_late = {}) = 0;
  // `on_cut` is called if it is closed before it is idle again.
  virtual void SetBusy(std::function<void()> on_cut) = 0;
  virtual void StopSending() = 0;
  virtual void Close() = 0;

  virtual std::string PeerAddress() = 0;
  virtual std::string PeerCertificate() = 0;

 private:
  virtual void ReadSome(boost::asio::mutable_buffer buffer, Done done) = 0;
  virtual void WriteSome(const std::vector<boost::asio::const_buffer>& buffers, Done done) = 0;

  // Asio's handlers can only be moved.
  template <class Handler>
  static Done Erased(Handler&& handler) {
    return [kept = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler))](
               boost::system::error_code error, size_t bytes) { (*kept)(error, bytes); };
  }
};

// Accepts connections, and runs them on its threads.
class Listener {
 public:
  // `serve` gets each one after its TLS handshake. Throws if it cannot listen.
  static std::unique_ptr<Listener> Start(const HttpServerOptions& options,
                                         std::function<void(std::shared_ptr<Wire>)> serve);
  // Waits until every Wire has been let go of.
  virtual ~Listener() = default;

  virtual int port() const = 0;
};

}  // namespace mien

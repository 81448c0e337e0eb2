#pragma once

#include <grpcpp/support/status.h>

#include <chrono>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "mien/v1/analysis.pb.h"

namespace grpc {
class Channel;
}

// A client of mien-server. analysis.proto describes the messages.
namespace mien::sdk {

class RpcError : public std::runtime_error {
 public:
  explicit RpcError(const grpc::Status& status);

  grpc::StatusCode code() const { return code_; }
  // Whether the same call may work a little later, or on another replica.
  bool IsTransient() const;

 private:
  grpc::StatusCode code_;
};

struct ClientOptions {
  // Any gRPC target. Calls take turns over all of its addresses.
  std::string address = "127.0.0.1:50051";
  bool tls = false;
  // PEM text. Without a CA, the system's are trusted.
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  std::string token;
  // Asked now and then, on another thread. While it says true, a call that hears nothing from
  // the server for a second fails with CANCELLED.
  std::function<bool()> should_stop;
};

// One Analyze call, used by one thread at a time. Destroying it before Finish cancels the call.
// Its methods throw RpcError, or whatever the result handler threw.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual const v1::StreamInfo& info() const = 0;
  // Waits while the server's limit on inputs in flight is reached.
  virtual void Send(const v1::AnalyzeRequest& request) = 0;
  // Waits until the server has consumed all that was sent, or until the deadline.
  virtual void AwaitAnswers(std::chrono::steady_clock::time_point deadline) = 0;
  // Waits for the last result.
  virtual void Finish() = 0;
};

using ResultHandler = std::function<void(const v1::FrameResult&)>;
using ResponseHandler = std::function<void(const v1::AnalyzeResponse&)>;

class Canceller;

// Any thread may use it. Its methods throw RpcError.
class Client {
 public:
  explicit Client(const ClientOptions& options = {});
  explicit Client(std::shared_ptr<grpc::Channel> channel, std::string token = {});

  // After UNAVAILABLE, this tells a server that is full from one that cannot be reached.
  bool IsConnected() const;

  v1::ListModelsResponse ListModels() const;
  // `picture` is a JPEG or PNG file.
  v1::AnalyzeImageResponse AnalyzeImage(std::string picture, const v1::Options& options = {}) const;
  // `handle` gets the results in order, on a thread of the stream's own. `handle_rest` then gets
  // the response that they came in, for what else it holds, such as episodes.
  std::unique_ptr<Stream> Open(const v1::StreamConfig& config, ResultHandler handle,
                               ResponseHandler handle_rest = {}) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::string token_;
  std::shared_ptr<Canceller> canceller_;
};

}  // namespace mien::sdk

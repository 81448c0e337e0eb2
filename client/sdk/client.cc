#include "mien/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <condition_variable>
#include <optional>
#include <thread>

#include "client/sdk/canceller.h"
#include "common/loopback.h"
#include "mien/v1/analysis.grpc.pb.h"

namespace mien::sdk {
namespace {

// A full or draining replica answers UNAVAILABLE, and the retry goes to the next.
constexpr const char* kServiceConfig = R"({
  "loadBalancingConfig": [{"round_robin": {}}],
  "methodConfig": [{
    "name": [{"service": "mien.v1.AnalysisService"}],
    "retryPolicy": {"maxAttempts": 4, "initialBackoff": "0.01s", "maxBackoff": "0.05s",
                    "backoffMultiplier": 2, "retryableStatusCodes": ["UNAVAILABLE"]}}]})";

std::shared_ptr<grpc::Channel> Connect(const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(kServiceConfig);
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // A server ends its connections now and then, so that the name is looked up for new replicas.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  // Notices a machine that has gone without closing its connections.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 15'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 15'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // gRPC would send even these calls, and their unencrypted faces, to the proxy in $http_proxy.
  if (IsLoopback(options.address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(
      options.address,
      options.tls ? grpc::SslCredentials({options.tls_ca, options.tls_key, options.tls_cert})
                  : grpc::InsecureChannelCredentials(),
      arguments);
}

grpc::ClientContext* Authorize(grpc::ClientContext& context, const std::string& token) {
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  return &context;
}

// To a proxy, a whole stream is one request's body. Past its limit, nginx answers 413 if it has
// sent no response yet, and otherwise resets the stream, as it also does when it loses its server.
grpc::Status ExplainProxy(const grpc::Status& status, size_t bytes_sent) {
  constexpr size_t kUsualLimit = 1 << 20;
  const std::string& message = status.error_message();
  const std::string limit = "limits the size of a request (in nginx, set client_max_body_size 0)";
  if (message.find("status: 413") != std::string::npos)
    return {grpc::RESOURCE_EXHAUSTED, "a proxy before the server " + limit};
  if (message.find("RST_STREAM with error code 2") == std::string::npos || bytes_sent < kUsualLimit)
    return status;
  return {status.error_code(), "the stream was reset: a proxy has lost its server, or " + limit};
}

class RemoteStream : public Stream {
 public:
  RemoteStream(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
               std::shared_ptr<Canceller> canceller, const v1::StreamConfig& config,
               ResultHandler handle, ResponseHandler handle_rest)
      : stub_(channel),
        watch_(std::move(canceller), context_),
        call_(stub_.Analyze(Authorize(context_, token))),
        handle_(std::move(handle)),
        handle_rest_(std::move(handle_rest)) {
    v1::AnalyzeRequest request;
    *request.mutable_config() = config;
    // If this fails so does the read, and the status says why.
    call_->Write(request);
    v1::AnalyzeResponse response;
    if (!call_->Read(&response)) ThrowWhyItEnded();
    info_ = response.info();
    reader_ = std::thread([this] { ReadAll(); });
  }
  RemoteStream(const RemoteStream&) = delete;
  RemoteStream& operator=(const RemoteStream&) = delete;

  ~RemoteStream() override {
    if (!reader_.joinable()) return;
    context_.TryCancel();
    reader_.join();
    call_->Finish();
  }

  const v1::StreamInfo& info() const override { return info_; }

  void Send(const v1::AnalyzeRequest& request) override {
    std::unique_lock lock(mutex_);
    const uint64_t window = info_.limits().inputs_in_flight();
    // A full window is refilled in one go, which saves most of the wake-ups on both sides.
    if (sent_ - consumed_ >= window)
      AwaitConsumed(lock, sent_ - window / 2, Clock::time_point::max());
    const bool ended = ended_;
    ++sent_;
    lock.unlock();
    bytes_sent_ += request.ByteSizeLong();
    if (ended || !call_->Write(request)) ThrowWhyItEnded();
  }

  void AwaitAnswers(std::chrono::steady_clock::time_point deadline) override {
    std::unique_lock lock(mutex_);
    AwaitConsumed(lock, sent_, deadline);
  }

  void Finish() override {
    if (!status_) call_->WritesDone();
    End();
  }

 private:
  using Clock = std::chrono::steady_clock;

  void AwaitConsumed(std::unique_lock<std::mutex>& lock, uint64_t count,
                     Clock::time_point deadline) {
    awaited_ = count;
    changed_.wait_until(lock, deadline, [&] { return ended_ || consumed_ >= count; });
  }

  void ReadAll() {
    for (v1::AnalyzeResponse response; call_->Read(&response);) {
      if (failure_) continue;
      watch_.StopWaiting();
      try {
        for (const v1::FrameResult& result : response.results()) handle_(result);
        if (handle_rest_) handle_rest_(response);
      } catch (...) {
        failure_ = std::current_exception();
        context_.TryCancel();
      }
      watch_.StartWaiting();
      const std::scoped_lock lock(mutex_);
      consumed_ = response.consumed();
      if (consumed_ >= awaited_) changed_.notify_all();
    }
    const std::scoped_lock lock(mutex_);
    ended_ = true;
    changed_.notify_all();
  }

  void End() {
    if (reader_.joinable()) reader_.join();
    if (!status_) status_ = ExplainProxy(call_->Finish(), bytes_sent_);
    if (failure_) std::rethrow_exception(failure_);
    watch_.Check(*status_);
  }

  [[noreturn]] void ThrowWhyItEnded() {
    End();
    throw RpcError({grpc::StatusCode::FAILED_PRECONDITION, "the stream has ended"});
  }

  v1::AnalysisService::Stub stub_;
  grpc::ClientContext context_;
  Canceller::Watch watch_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::AnalyzeRequest, v1::AnalyzeResponse>> call_;
  ResultHandler handle_;
  ResponseHandler handle_rest_;
  v1::StreamInfo info_;
  std::optional<grpc::Status> status_;
  std::exception_ptr failure_;
  size_t bytes_sent_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t sent_ = 0;
  uint64_t consumed_ = 0;
  uint64_t awaited_ = 0;
  bool ended_ = false;
  std::thread reader_;
};

}  // namespace

RpcError::RpcError(const grpc::Status& status)
    : std::runtime_error(status.error_message().empty()
                             ? "gRPC status " + std::to_string(status.error_code())
                             : status.error_message()),
      code_(status.error_code()) {}

bool RpcError::IsTransient() const {
  // Behind a proxy, a replica's death shows as a reset stream, which gRPC gives one of the last
  // three.
  return code_ == grpc::UNAVAILABLE || code_ == grpc::DEADLINE_EXCEEDED ||
         code_ == grpc::CANCELLED || code_ == grpc::INTERNAL || code_ == grpc::UNKNOWN;
}

Client::Client(const ClientOptions& options) : Client(Connect(options), options.token) {
  if (options.should_stop) canceller_ = std::make_shared<Canceller>(options.should_stop);
}

Client::Client(std::shared_ptr<grpc::Channel> channel, std::string token)
    : channel_(std::move(channel)), token_(std::move(token)) {
  // gRPC would abort the program.
  if (std::ranges::any_of(token_, [](char letter) { return letter < ' ' || letter > '~'; })) {
    throw RpcError(
        {grpc::StatusCode::INVALID_ARGUMENT, "the token must be ASCII, without a line break"});
  }
}

bool Client::IsConnected() const { return channel_->GetState(false) == GRPC_CHANNEL_READY; }

v1::ListModelsResponse Client::ListModels() const {
  grpc::ClientContext context;
  v1::ListModelsResponse response;
  const Canceller::Watch watch(canceller_, context);
  watch.Check(
      v1::AnalysisService::Stub(channel_).ListModels(Authorize(context, token_), {}, &response));
  return response;
}

v1::AnalyzeImageResponse Client::AnalyzeImage(std::string picture,
                                              const v1::Options& options) const {
  v1::AnalyzeImageRequest request;
  *request.mutable_options() = options;
  request.mutable_picture()->set_encoded(std::move(picture));
  grpc::ClientContext context;
  v1::AnalyzeImageResponse response;
  const Canceller::Watch watch(canceller_, context);
  const grpc::Status status = v1::AnalysisService::Stub(channel_).AnalyzeImage(
      Authorize(context, token_), request, &response);
  watch.Check(ExplainProxy(status, request.ByteSizeLong()));
  return response;
}

std::unique_ptr<Stream> Client::Open(const v1::StreamConfig& config, ResultHandler handle,
                                     ResponseHandler handle_rest) const {
  return std::make_unique<RemoteStream>(channel_, token_, canceller_, config, std::move(handle),
                                        std::move(handle_rest));
}

}  // namespace mien::sdk

#include "server/service/analysis_service.h"

#include <absl/synchronization/mutex.h>

#include "server/stream/image_call.h"
#include "server/stream/messages.h"
#include "server/stream/stream.h"

namespace mien {
namespace {

using BidiReactor = grpc::ServerBidiReactor<v1::AnalyzeRequest, v1::AnalyzeResponse>;

grpc::Status ToStatus(const Ending& ending) {
  // Clients refuse trailers past 8 kB, and a byte may take three.
  constexpr size_t kLongestMessage = 2000;
  return {static_cast<grpc::StatusCode>(ending.code), ending.message.substr(0, kLongestMessage)};
}

class Refusal : public BidiReactor {
 public:
  explicit Refusal(const grpc::Status& status) { Finish(status); }
  void OnDone() override { delete this; }
};

}  // namespace

class AnalysisService::Reactor : public BidiReactor, Transport {
 public:
  Reactor(AnalysisService& service, grpc::CallbackServerContext& context)
      : service_(service),
        context_(context),
        stream_(std::make_shared<Stream>(service.engine_, AsTransport())) {
    {
      const std::scoped_lock lock(service.mutex_);
      service.streams_.insert(stream_);
    }
    stream_->Start();
  }

  void OnReadDone(bool ok) override {
    stream_->OnRead(ok ? std::optional(std::move(request_)) : std::nullopt);
  }
  void OnWriteDone(bool ok) override { stream_->OnWritten(ok); }
  void OnCancel() override { stream_->OnCancelled(); }
  void OnDone() override {
    {
      const std::scoped_lock lock(service_.mutex_);
      service_.streams_.erase(stream_);
    }
    delete this;
  }

 private:
  Transport& AsTransport() { return *this; }
  void BeginRead() override { StartRead(&request_); }
  void BeginWrite(const v1::AnalyzeResponse& response) override { StartWrite(&response); }
  void Abort() override { context_.TryCancel(); }
  void End(const Ending& ending) override { Finish(ToStatus(ending)); }

  AnalysisService& service_;
  grpc::CallbackServerContext& context_;
  v1::AnalyzeRequest request_;
  std::shared_ptr<Stream> stream_;
};

AnalysisService::AnalysisService(Engine& engine, Tokens tokens)
    : engine_(engine), tokens_(std::move(tokens)) {
  // Debian's Abseil has it on, and it costs more than the locks themselves.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

grpc::Status AnalysisService::Authenticate(const grpc::CallbackServerContext& context) {
  if (tokens_.Accept(context)) return grpc::Status::OK;
  const Ending refusal{Ending::kUnauthenticated, "the bearer token is missing or wrong"};
  refusal.Record(engine_, ++engine_.calls);
  return ToStatus(refusal);
}

BidiReactor* AnalysisService::Analyze(grpc::CallbackServerContext* context) {
  if (const grpc::Status status = Authenticate(*context); !status.ok()) return new Refusal(status);
  return new Reactor(*this, *context);
}

grpc::ServerUnaryReactor* AnalysisService::AnalyzeImage(grpc::CallbackServerContext* context,
                                                        const v1::AnalyzeImageRequest* request,
                                                        v1::AnalyzeImageResponse* response) {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  if (const grpc::Status status = Authenticate(*context); !status.ok()) {
    reactor->Finish(status);
  } else {
    StartImageCall(
        engine_, *request, *response, [context] { return context->IsCancelled(); },
        [reactor](const Ending& ending) { reactor->Finish(ToStatus(ending)); });
  }
  return reactor;
}

grpc::ServerUnaryReactor* AnalysisService::ListModels(grpc::CallbackServerContext* context,
                                                      const v1::ListModelsRequest* /*request*/,
                                                      v1::ListModelsResponse* response) {
  const grpc::Status status = Authenticate(*context);
  if (status.ok()) {
    for (const Model::Handle& model : engine_.models.List())
      *response->add_models() = ToMessage(Analyzer(model, {}));
  }
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  reactor->Finish(status);
  return reactor;
}

std::set<std::shared_ptr<Stream>> AnalysisService::OpenStreams() {
  const std::scoped_lock lock(mutex_);
  return streams_;
}

void AnalysisService::Drain() {
  engine_.capacity.Close();
  for (const std::shared_ptr<Stream>& stream : OpenStreams()) stream->Drain();
}

void AnalysisService::EndIdleStreams() {
  for (const std::shared_ptr<Stream>& stream : OpenStreams()) stream->EndIfIdle();
}

}  // namespace mien

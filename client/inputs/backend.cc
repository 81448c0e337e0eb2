#include "client/inputs/backend.h"

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <random>

#include "common/loopback.h"
#include "common/signals.h"
#include "common/token_file.h"
#include "core/base/parallel.h"
#include "server/service/analysis_service.h"
#include "server/stream/messages.h"
#include "server/stream/processor.h"

namespace mien {
namespace {

// Files need no queue and no dropping, so their frames are analysed where they are read.
class DirectStream : public sdk::Stream {
 public:
  DirectStream(Model::Handle model, const v1::StreamConfig& config, sdk::ResultHandler handle)
      : processor_(std::move(model), config, {}), handle_(std::move(handle)) {}

  const v1::StreamInfo& info() const override { return processor_.info(); }
  void Send(const v1::AnalyzeRequest& request) override {
    processor_.Process(request, false, results_);
    Deliver();
  }
  void AwaitAnswers(std::chrono::steady_clock::time_point /*deadline*/) override {}
  void Finish() override {
    processor_.Finish(results_);
    Deliver();
  }

 private:
  void Deliver() {
    for (const v1::FrameResult& result : results_) handle_(result);
    results_.Clear();
  }

  Processor processor_;
  sdk::ResultHandler handle_;
  FrameResults results_;
};

Path FindBundle(const std::string& model) {
  if (model.empty()) return DefaultBundlePath();
  if (model.ends_with(".mien") || std::filesystem::is_regular_file(model)) return model;
  Path installed = DefaultModelFolder() / (model + ".mien");
  if (std::filesystem::exists(installed)) return installed;
  throw Error("there is no model \"{}\": no such file, and none in {}", model,
              DefaultModelFolder().string());
}

}  // namespace

// Live sources go through the whole service, in this process, for its dropping.
struct Backend::LiveService {
  explicit LiveService(const Path& bundle)
      : engine(bundle, {.streams = 1000, .total_pixels = int64_t{1} << 40}, AvailableCores()),
        service(engine, {}),
        server(grpc::ServerBuilder()
                   .RegisterService(&service)
                   .SetMaxReceiveMessageSize(-1)
                   .BuildAndStart()),
        client(server->InProcessChannel({})) {}

  Engine engine;
  AnalysisService service;
  std::unique_ptr<grpc::Server> server;
  sdk::Client client;
};

sdk::Client Connect(const ConnectionOptions& options) {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const auto read = [](const Path& path) { return path.empty() ? "" : ReadFile(path); };
  return sdk::Client(
      {.address = options.server,
       .tls = options.tls || !options.tls_ca.empty() || !options.tls_cert.empty() ||
              !(options.insecure || IsLoopback(options.server)),
       .tls_ca = read(options.tls_ca),
       .tls_cert = read(options.tls_cert),
       .tls_key = read(options.tls_key),
       .token = options.token_file.empty() ? "" : ReadTokens(options.token_file).front()});
}

Backend::Backend(const ConnectionOptions& options) : options_(options) {
  if (options.server.empty()) {
    bundle_ = FindBundle(options.model);
    model_ = Model::Read(bundle_);
    return;
  }
  if (options.model.ends_with(".mien")) {
    throw UsageError("with --server, --model takes the name of one of its models, not a file");
  }
  remote_.emplace(Connect(options));
}

Backend::~Backend() = default;

std::vector<v1::ModelInfo> Backend::ListModels() const {
  std::vector<v1::ModelInfo> models;
  if (remote_) {
    const v1::ListModelsResponse response = remote_->ListModels();
    std::ranges::copy_if(response.models(), std::back_inserter(models),
                         [&](const v1::ModelInfo& model) {
                           return options_.model.empty() || model.name() == options_.model;
                         });
    if (models.empty()) throw Error("the server has no model \"{}\"", options_.model);
    return models;
  }
  Metrics unused;
  for (const Model::Handle& model :
       ModelRepository(options_.model.empty() ? DefaultModelFolder() : bundle_, unused).List()) {
    models.push_back(ToMessage(Analyzer(model, {})));
  }
  return models;
}

std::unique_ptr<sdk::Stream> Backend::Open(v1::StreamConfig config, sdk::ResultHandler handle) {
  if (remote_) {
    config.mutable_options()->set_model(options_.model);
    return remote_->Open(config, std::move(handle));
  }
  if (!config.live()) return std::make_unique<DirectStream>(model_, config, std::move(handle));
  const std::scoped_lock lock(mutex_);
  if (!live_) live_ = std::make_unique<LiveService>(bundle_);
  return live_->client.Open(config, std::move(handle));
}

bool Backend::ShouldRetry(const sdk::RpcError& error) {
  const std::scoped_lock lock(mutex_);
  if (!remote_ || !error.IsTransient() || StopRequested()) return false;
  if (!failing_) failing_.emplace();
  return failing_->Seconds() < options_.retry_seconds;
}

void Backend::NoteProgress() {
  const std::scoped_lock lock(mutex_);
  failing_.reset();
}

double Backoff::NextSeconds() {
  std::random_device random;
  return std::exchange(seconds_, std::min(2 * seconds_, 2.0)) *
         std::uniform_real_distribution(0.7, 1.0)(random);
}

void Backoff::Wait() {
  const double seconds = NextSeconds();
  for (const Stopwatch watch; watch.Seconds() < seconds && !StopRequested();) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace mien

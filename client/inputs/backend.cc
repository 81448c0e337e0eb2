#include "client/inputs/backend.h"

#include <absl/synchronization/mutex.h>

#include <random>
#include <set>
#include <thread>
#include <utility>

#include "client/inputs/local_stream.h"
#include "common/loopback.h"
#include "common/token_file.h"
#include "core/base/error.h"
#include "core/model/model.h"

namespace mien {

sdk::Client Connect(const ConnectionOptions& options, std::function<bool()> should_stop) {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const auto read = [](const Path& path) { return path.empty() ? "" : ReadFile(path); };
  return sdk::Client(
      {.address = options.server,
       .tls = options.tls || !options.tls_ca.empty() || !options.tls_cert.empty() ||
              !(options.insecure || IsLoopback(options.server)),
       .tls_ca = read(options.tls_ca),
       .tls_cert = read(options.tls_cert),
       .tls_key = read(options.tls_key),
       .token = options.token_file.empty() ? "" : ReadTokens(options.token_file).front(),
       .should_stop = std::move(should_stop)});
}

Backend::Backend(const ConnectionOptions& options, Caller caller)
    : options_(options), caller_(std::move(caller)) {
  if (options.server.empty()) {
    model_ = LoadModel(FindModelFile(options.model));
    return;
  }
  if (options.model.ends_with(".mien")) {
    throw UsageError("with --server, --model takes the name of one of its models, not a file");
  }
  remote_.emplace(Connect(options, caller_.stop_requested));
}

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
  if (!options_.model.empty()) return {Session(model_, {}).model_info()};
  for (const Path& path :
       std::set<Path>(std::filesystem::directory_iterator(DefaultModelFolder()), {})) {
    if (path.extension() != ".mien" || path.filename().string().starts_with('.')) continue;
    try {
      models.push_back(Session(LoadModel(path), {}).model_info());
    } catch (const Error& error) {
      caller_.note(error.what());
    }
  }
  return models;
}

std::unique_ptr<sdk::Stream> Backend::Open(v1::StreamConfig config, sdk::ResultHandler handle,
                                           int cores) {
  if (remote_) {
    config.mutable_options()->set_model(options_.model);
    return remote_->Open(config, std::move(handle));
  }
  return OpenLocalStream(model_, config, {.cores = cores}, std::move(handle));
}

bool Backend::ShouldRetry(const sdk::RpcError& error) {
  const std::scoped_lock lock(mutex_);
  if (!remote_ || !error.IsTransient() || caller_.stop_requested()) return false;
  if (!failing_) failing_.emplace();
  return failing_->Seconds() < options_.retry_seconds;
}

void Backend::NoteProgress() {
  const std::scoped_lock lock(mutex_);
  failing_.reset();
}

void Backend::Wait(Backoff& backoff) const {
  const double seconds = backoff.NextSeconds();
  for (const Stopwatch watch; watch.Seconds() < seconds && !caller_.stop_requested();) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

double Backoff::NextSeconds() {
  std::random_device random;
  return std::exchange(seconds_, std::min(2 * seconds_, 2.0)) *
         std::uniform_real_distribution(0.7, 1.0)(random);
}

}  // namespace mien

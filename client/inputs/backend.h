#pragma once

#include <mutex>
#include <optional>

#include "client/inputs/caller.h"
#include "core/base/files.h"
#include "core/base/stopwatch.h"
#include "mien/client.h"
#include "mien/session.h"

namespace mien {

struct ConnectionOptions {
  // Empty to analyse in this process.
  std::string server;
  // A name, or without a server also a file.
  std::string model;
  bool tls = false;
  bool insecure = false;
  Path tls_ca;
  Path tls_cert;
  Path tls_key;
  Path token_file;
  double retry_seconds = 300;
};

// Uses TLS unless the server is on this machine or `insecure` is set.
sdk::Client Connect(const ConnectionOptions& options, std::function<bool()> should_stop = {});

// Waits that grow from a tenth of a second to two, and that differ between clients.
class Backoff {
 public:
  double NextSeconds();

 private:
  double seconds_ = 0.1;
};

// Where streams are analysed: a server, or Sessions in this process. Any thread may use it.
class Backend {
 public:
  explicit Backend(const ConnectionOptions& options, Caller caller = {});

  const Caller& caller() const { return caller_; }
  // Null if it is remote.
  const ModelHandle& model() const { return model_; }
  bool is_remote() const { return remote_.has_value(); }
  bool is_connected() const { return remote_ && remote_->IsConnected(); }
  std::vector<v1::ModelInfo> ListModels() const;
  // `cores` is SessionSetup::cores, and nothing to a server.
  std::unique_ptr<sdk::Stream> Open(v1::StreamConfig config, sdk::ResultHandler handle,
                                    int cores = 1);

  // Whether the error is transient, and some stream has got further within the retry time.
  bool ShouldRetry(const sdk::RpcError& error);
  void NoteProgress();
  // Returns early if the caller asks to stop.
  void Wait(Backoff& backoff) const;

 private:
  ConnectionOptions options_;
  Caller caller_;
  std::optional<sdk::Client> remote_;
  ModelHandle model_;
  std::mutex mutex_;
  std::optional<Stopwatch> failing_;
};

}  // namespace mien

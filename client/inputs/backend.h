#pragma once

#include <mutex>

#include "core/base/stopwatch.h"
#include "core/model/model.h"
#include "mien/client.h"

namespace mien {

struct ConnectionOptions {
  // Empty to run the service in this process.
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
sdk::Client Connect(const ConnectionOptions& options);

// Where streams are analysed: a server, or the same code in this process. Any thread may use it.
class Backend {
 public:
  explicit Backend(const ConnectionOptions& options);
  ~Backend();

  bool is_remote() const { return remote_.has_value(); }
  bool is_connected() const { return remote_ && remote_->IsConnected(); }
  std::vector<v1::ModelInfo> ListModels() const;
  std::unique_ptr<sdk::Stream> Open(v1::StreamConfig config, sdk::ResultHandler handle);

  // Whether the error is transient, and some stream has got further within the retry time.
  bool ShouldRetry(const sdk::RpcError& error);
  void NoteProgress();

 private:
  struct LiveService;

  ConnectionOptions options_;
  std::optional<sdk::Client> remote_;
  Path bundle_;
  Model::Handle model_;
  std::mutex mutex_;
  std::unique_ptr<LiveService> live_;
  std::optional<Stopwatch> failing_;
};

// Waits that grow from a tenth of a second to two, and that differ between clients.
class Backoff {
 public:
  double NextSeconds();
  // Returns early if the program is told to stop.
  void Wait();

 private:
  double seconds_ = 0.1;
};

}  // namespace mien

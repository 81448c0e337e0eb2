#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "core/base/files.h"
#include "server/stream/caller.h"
#include "server/stream/metrics.h"

namespace mien {

// Each may be empty.
struct AccessFiles {
  Path tokens;
  Path certificate;
  Path key;
  Path client_ca;
};

// PEM text. The key is the certificate's.
struct TlsFiles {
  std::string certificate;
  std::string key;
  // Empty if clients need no certificate.
  std::string client_ca;
};

// The tokens that the server accepts and its certificates, as their files now have them. Any thread
// may ask; one at a time may refresh.
class Access {
 public:
  // Throws if a file is bad.
  Access(const AccessFiles& files, Metrics& metrics);

  // Takes up the files that have changed, once two calls in a row find them the same, so that a
  // half-written one is never used; or `at_once`. A bad file leaves the old contents in force.
  void Refresh(bool at_once = false);

  bool wants_token() const { return !token_file_.paths.front().empty(); }
  // Nothing if a token is missing or wrong.
  std::optional<Caller> Identify(const Peer& peer) const;
  bool IsRevoked(const Caller& caller) const;
  // Null without TLS. Each reload gives another pointer.
  std::shared_ptr<const TlsFiles> tls() const;

 private:
  using Texts = std::vector<std::string>;
  // Files that change together.
  struct Watched {
    Texts Read() const;

    std::vector<Path> paths;
    void (Access::*use)(const Texts&) = nullptr;
    Texts last_read;
    Texts last_tried;
    std::string last_failure;
  };

  void UseTokens(const Texts& texts);
  void UseCertificates(const Texts& texts);
  void Refresh(Watched& files, bool at_once);

  Metrics& metrics_;
  Watched token_file_;
  Watched tls_files_;
  mutable std::mutex mutex_;
  // Digests, so that the time a comparison takes says nothing about a token.
  std::set<std::string> tokens_;
  std::shared_ptr<const TlsFiles> tls_;
};

}  // namespace mien

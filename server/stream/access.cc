#include "server/stream/access.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <utility>

#include "common/csv_reader.h"
#include "common/token_file.h"
#include "core/base/error.h"
#include "core/base/sha256.h"
#include "server/stream/log.h"

namespace mien {
namespace {

template <typename Object>
using OpenSslPointer = std::unique_ptr<Object, void (*)(Object*)>;

OpenSslPointer<BIO> PemReader(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all};
}

// Throws unless there is one, and all are whole.
OpenSslPointer<X509> FirstCertificate(const std::string& text, const Path& file) {
  const OpenSslPointer<BIO> reader = PemReader(text);
  const auto next = [&] {
    return OpenSslPointer<X509>(PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr),
                                X509_free);
  };
  OpenSslPointer<X509> first = next();
  while (first && next()) continue;
  const bool is_at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!first || !is_at_end) throw Error("{} does not hold whole PEM certificates", file.string());
  return first;
}

}  // namespace

Caller Caller::Anonymous(const Peer& peer) {
  return {.groups = {peer.certificate.empty() ? "" : Sha256(peer.certificate),
                     peer.address.substr(0, peer.address.rfind(':')), peer.address}};
}

Access::Texts Access::Watched::Read() const {
  Texts texts = last_read;
  texts.resize(paths.size());
  for (size_t i = 0; i < paths.size(); ++i) {
    // A pipe can be read only once.
    if (!paths[i].empty() && (last_read.empty() || !std::filesystem::is_other(paths[i])))
      texts[i] = ReadFile(paths[i]);
  }
  return texts;
}

Access::Access(const AccessFiles& files, Metrics& metrics)
    : metrics_(metrics),
      token_file_{{files.tokens}, &Access::UseTokens},
      tls_files_{{files.certificate, files.key, files.client_ca}, &Access::UseCertificates} {
  for (Watched* watched : {&token_file_, &tls_files_}) {
    if (watched->paths.front().empty()) continue;
    watched->last_tried = watched->last_read = watched->Read();
    (this->*watched->use)(watched->last_read);
  }
  if (wants_token() && tokens_.empty()) throw Error("{} holds no token", files.tokens.string());
}

void Access::Refresh(bool at_once) {
  for (Watched* watched : {&token_file_, &tls_files_}) {
    if (!watched->paths.front().empty()) Refresh(*watched, at_once);
  }
}

void Access::Refresh(Watched& files, bool at_once) {
  try {
    const Texts texts = files.Read();
    const bool is_settled = std::exchange(files.last_read, texts) == texts;
    if (!at_once && (!is_settled || texts == files.last_tried)) return;
    files.last_tried = texts;
    files.last_failure.clear();
    (this->*files.use)(texts);
    metrics_.CountCredentialLoad(true);
    Log(LogLevel::kInfo, fmt::format("read {} again", files.paths.front().string()));
  } catch (const std::exception& error) {
    if (std::exchange(files.last_failure, error.what()) == error.what()) return;
    metrics_.CountCredentialLoad(false);
    Log(LogLevel::kError, fmt::format("{}; what was read before stays in force", error.what()));
  }
}

// A file that has been emptied revokes every token.
void Access::UseTokens(const Texts& texts) {
  std::set<std::string> digests;
  for (const std::string& token : ParseTokens(texts[0], token_file_.paths[0]))
    digests.insert(Sha256(token));
  const std::scoped_lock lock(mutex_);
  tokens_.swap(digests);
}

void Access::UseCertificates(const Texts& texts) {
  const std::vector<Path>& paths = tls_files_.paths;
  auto tls = std::make_shared<const TlsFiles>(TlsFiles{texts[0], texts[1], texts[2]});
  const OpenSslPointer<X509> certificate = FirstCertificate(tls->certificate, paths[0]);
  if (!paths[2].empty()) FirstCertificate(tls->client_ca, paths[2]);
  // Without one, OpenSSL would ask at the terminal.
  std::string password;
  const OpenSslPointer<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(PemReader(tls->key).get(), nullptr, nullptr, password.data()),
      EVP_PKEY_free);
  const bool is_pair = key && X509_check_private_key(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  if (!is_pair) {
    throw Error("{} is not the unencrypted PEM key of the certificate in {}", paths[1].string(),
                paths[0].string());
  }
  const std::scoped_lock lock(mutex_);
  tls_ = std::move(tls);
}

std::optional<Caller> Access::Identify(const Peer& peer) const {
  Caller caller = Caller::Anonymous(peer);
  if (!wants_token()) return caller;
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view value = peer.authorization;
  if (value.size() <= kScheme.size() ||
      PlainName(value.substr(0, kScheme.size())) != PlainName(kScheme)) {
    return std::nullopt;
  }
  caller.token = Sha256(value.substr(kScheme.size()));
  caller.groups[0] += caller.token;
  if (IsRevoked(caller)) return std::nullopt;
  return caller;
}

bool Access::IsRevoked(const Caller& caller) const {
  if (caller.token.empty()) return false;
  const std::scoped_lock lock(mutex_);
  return !tokens_.contains(caller.token);
}

std::shared_ptr<const TlsFiles> Access::tls() const {
  const std::scoped_lock lock(mutex_);
  return tls_;
}

}  // namespace mien

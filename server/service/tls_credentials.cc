#include "server/service/tls_credentials.h"

#include <grpc/grpc_security.h>

namespace mien {
namespace {

// gRPC's own file watcher would take up a half-written or mismatched pair, and then fail every
// handshake. The callback that avoids this is only in its C interface.
class CertificateFetcher {
 public:
  explicit CertificateFetcher(const Access& access) : access_(access) {}

  grpc_server_credentials* NewCredentials() {
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            access_.tls()->client_ca.empty()
                ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
            Fetch, this));
  }

 private:
  // gRPC calls it under a lock.
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* fetcher, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<CertificateFetcher*>(fetcher);
    const std::shared_ptr<const TlsFiles> tls = self.access_.tls();
    if (std::exchange(self.given_, tls) == tls) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const grpc_ssl_pem_key_cert_pair pair{tls->key.c_str(), tls->certificate.c_str()};
    // It wants some CA, even if it is not to ask clients for certificates.
    const std::string& ca = tls->client_ca.empty() ? tls->certificate : tls->client_ca;
    *config = grpc_ssl_server_certificate_config_create(ca.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Access& access_;
  std::shared_ptr<const TlsFiles> given_;
};

// Later releases of gRPC wrap C credentials themselves, and have no such methods to override.
template <typename Base>
class Wrapped : CertificateFetcher, public Base {
 public:
  explicit Wrapped(const Access& access) : CertificateFetcher(access), Base(NewCredentials()) {}
};

template <typename Base>
  requires std::is_abstract_v<Base>
class Wrapped<Base> : CertificateFetcher, public Base {
 public:
  using CertificateFetcher::CertificateFetcher;

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*unused*/) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    const std::unique_ptr<grpc_server_credentials, decltype(&grpc_server_credentials_release)>
        credentials(NewCredentials(), grpc_server_credentials_release);
    return grpc_server_add_http2_port(server, address.c_str(), credentials.get());
  }
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> ReloadingTlsCredentials(const Access& access) {
  return std::make_shared<Wrapped<grpc::ServerCredentials>>(access);
}

}  // namespace mien

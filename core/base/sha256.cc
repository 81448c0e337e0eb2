#include "core/base/sha256.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>

#include "core/base/error.h"

namespace mien {
namespace {

class Digest {
 public:
  Digest() { EVP_DigestInit(context_.get(), EVP_sha256()); }

  void Add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

  std::string Finish() {
    std::array<unsigned char, 32> digest{};
    if (EVP_DigestFinal(context_.get(), digest.data(), nullptr) != 1) throw Error("SHA-256 failed");
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

}  // namespace

std::string Sha256(std::string_view bytes) {
  Digest digest;
  digest.Add(bytes);
  return digest.Finish();
}

std::string Sha256OfFile(const Path& path) {
  Digest digest;
  ReadBlocks(path, [&](std::string_view block) { digest.Add(block); });
  return digest.Finish();
}

}  // namespace mien

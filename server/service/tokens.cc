#include "server/service/tokens.h"

#include "common/csv_reader.h"
#include "common/token_file.h"
#include "core/base/sha256.h"

namespace mien {
namespace {

using grpc::experimental::InterceptionHookPoints;
using grpc::experimental::ServerRpcInfo;

class Guard : public grpc::experimental::Interceptor {
 public:
  Guard(const Tokens& tokens, grpc::ServerContextBase& context)
      : tokens_(tokens), context_(context) {}

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(InterceptionHookPoints::POST_RECV_INITIAL_METADATA) &&
        !tokens_.Accept(context_)) {
      context_.TryCancel();
    }
    batch->Proceed();
  }

 private:
  const Tokens& tokens_;
  grpc::ServerContextBase& context_;
};

class GuardFactory : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit GuardFactory(const Tokens& tokens) : tokens_(tokens) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(ServerRpcInfo* info) override {
    const std::string_view method = info->method() != nullptr ? info->method() : "";
    if (!method.starts_with("/grpc.") || method.starts_with("/grpc.health.v1.")) return nullptr;
    return new Guard(tokens_, *info->server_context());
  }

 private:
  const Tokens& tokens_;
};

}  // namespace

Tokens::Tokens(const Path& file) {
  for (const std::string& token : ReadTokens(file)) digests_.push_back(Sha256(token));
}

bool Tokens::Accept(const grpc::ServerContextBase& context) const {
  if (digests_.empty()) return true;
  const auto entry = context.client_metadata().find("authorization");
  if (entry == context.client_metadata().end()) return false;
  const std::string_view value(entry->second.data(), entry->second.size());
  constexpr std::string_view kScheme = "bearer ";
  return PlainName(value.substr(0, kScheme.size())) == PlainName(kScheme) &&
         std::ranges::count(digests_, Sha256(value.substr(kScheme.size()))) > 0;
}

std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>
Tokens::GuardBuiltInServices() const {
  return std::make_unique<GuardFactory>(*this);
}

}  // namespace mien

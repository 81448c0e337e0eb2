#include "server/service/reflection_guard.h"

#include "server/service/raw_service.h"

namespace mien {
namespace {

using grpc::experimental::InterceptionHookPoints;
using grpc::experimental::ServerRpcInfo;

// The meter may report when the call is over.
struct OpenContext {
  std::mutex mutex;
  grpc::ServerContextBase* context = nullptr;
};

class Guard : public grpc::experimental::Interceptor {
 public:
  Guard(const Access& access, TransitMeter& meter, grpc::ServerContextBase& context)
      : access_(access), meter_(meter), context_(context) {}

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(InterceptionHookPoints::POST_RECV_INITIAL_METADATA))
      Start();
    if (batch->QueryInterceptionHookPoint(InterceptionHookPoints::PRE_SEND_STATUS)) {
      const std::scoped_lock lock(open_->mutex);
      open_->context = nullptr;
    }
    batch->Proceed();
  }

 private:
  void Start() {
    constexpr int64_t kMostBytes = 1 << 20;
    const Peer peer = PeerOf(context_);
    if (!access_.Identify(peer)) return context_.TryCancel();
    open_->context = &context_;
    const auto report = [open = open_](int64_t bytes, bool /*sure*/) {
      const std::scoped_lock lock(open->mutex);
      if (bytes > kMostBytes && open->context != nullptr) open->context->TryCancel();
    };
    reader_.emplace(meter_, peer.address, report).BeginRead();
  }

  const Access& access_;
  TransitMeter& meter_;
  grpc::ServerContextBase& context_;
  std::shared_ptr<OpenContext> open_ = std::make_shared<OpenContext>();
  std::optional<TransitMeter::Reader> reader_;
};

class GuardFactory : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  GuardFactory(const Access& access, TransitMeter& meter) : access_(access), meter_(meter) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(ServerRpcInfo* info) override {
    const std::string_view method = info->method() != nullptr ? info->method() : "";
    if (!method.starts_with("/grpc.reflection.")) return nullptr;
    return new Guard(access_, meter_, *info->server_context());
  }

 private:
  const Access& access_;
  TransitMeter& meter_;
};

}  // namespace

std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> GuardReflection(
    const Access& access, TransitMeter& meter) {
  return std::make_unique<GuardFactory>(access, meter);
}

}  // namespace mien

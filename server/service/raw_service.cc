#include "server/service/raw_service.h"

#include <absl/strings/str_replace.h>
#include <grpc/grpc_security_constants.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>

namespace mien {
namespace {

class Refusal : public RawReactor {
 public:
  explicit Refusal(const Ending& ending) { Finish(ToStatus(ending)); }
  void OnDone() override { delete this; }
};

}  // namespace

// As generated code does for a streaming method.
void RawService::Serve(const char* path,
                       std::function<RawReactor*(grpc::CallbackServerContext&)> start) {
  AddMethod(new grpc::internal::RpcServiceMethod(path, grpc::internal::RpcMethod::BIDI_STREAMING,
                                                 nullptr));
  MarkMethodRawCallback(methods_added_++,
                        new grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>(
                            [start = std::move(start)](grpc::CallbackServerContext* context) {
                              return start(*context);
                            }));
}

RawReactor* NewRefusal(const Ending& ending) { return new Refusal(ending); }

Peer PeerOf(const grpc::ServerContextBase& context) {
  // "ipv4:1.2.3.4:567" or "ipv6:%5B::1%5D:567"
  Peer peer{absl::StrReplaceAll(context.peer(),
                                {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}})};
  if (const auto entry = context.client_metadata().find("authorization");
      entry != context.client_metadata().end())
    peer.authorization.assign(entry->second.data(), entry->second.size());
  if (const std::shared_ptr<const grpc::AuthContext> tls = context.auth_context()) {
    for (const grpc::string_ref& pem : tls->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME))
      peer.certificate.assign(pem.data(), pem.size());
  }
  return peer;
}

grpc::Status ToStatus(const Ending& ending) {
  // Clients refuse trailers past 8 kB, and a byte may take three.
  constexpr size_t kLongestMessage = 2000;
  return {static_cast<grpc::StatusCode>(ending.code), ending.message.substr(0, kLongestMessage)};
}

grpc::ByteBuffer ToBytes(const google::protobuf::Message& message) {
  const grpc::Slice slice(message.SerializeAsString());
  return {&slice, 1};
}

void TakeRequest(grpc::ByteBuffer& buffer, google::protobuf::Message& message) {
  std::vector<grpc::Slice> slices;
  const grpc::Status status = buffer.Dump(&slices);
  buffer.Clear();
  if (!status.ok()) throw std::runtime_error(status.error_message());
  std::vector<std::string_view> pieces;
  pieces.reserve(slices.size());
  for (const grpc::Slice& slice : slices)
    pieces.emplace_back(reinterpret_cast<const char*>(slice.begin()), slice.size());
  ParseRequest(pieces, message);
}

}  // namespace mien

#pragma once

#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include "server/stream/caller.h"
#include "server/stream/ending.h"
#include "server/stream/wire.h"

namespace mien {

using RawReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// Serves each method as a stream of bytes, which on the wire it is. Generated code would read and
// parse a unary call's message before Mien could ask who sent it, and whether there is room.
class RawService : public grpc::Service {
 protected:
  // The path is "/package.Service/Method", and must last.
  void Serve(const char* path, std::function<RawReactor*(grpc::CallbackServerContext&)> start);

 private:
  int methods_added_ = 0;
};

// Ends its call at once.
RawReactor* NewRefusal(const Ending& ending);

Peer PeerOf(const grpc::ServerContextBase& context);
grpc::Status ToStatus(const Ending& ending);
grpc::ByteBuffer ToBytes(const google::protobuf::Message& message);
// Empties the buffer. Throws as ParseRequest does.
void TakeRequest(grpc::ByteBuffer& buffer, google::protobuf::Message& message);

// Empties the buffer.
template <typename Message>
Incoming<Message> ToIncoming(grpc::ByteBuffer& buffer) {
  auto bytes = std::make_shared<grpc::ByteBuffer>();
  bytes->Swap(&buffer);
  return {static_cast<int64_t>(bytes->Length()), [bytes] {
            Message message;
            TakeRequest(*bytes, message);
            return message;
          }};
}

}  // namespace mien

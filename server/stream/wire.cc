#include "server/stream/wire.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/wire_format_lite.h>

#include <deque>

#include "core/base/error.h"

namespace mien {
namespace {

namespace io = google::protobuf::io;
using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormatLite;

// Room for a thousand regions, each with a resting face.
constexpr int64_t kMostValues = 100'000;

bool ReadPieces(std::span<const std::string_view> pieces,
                const std::function<bool(io::ZeroCopyInputStream&)>& read) {
  std::deque<io::ArrayInputStream> parts;
  std::vector<io::ZeroCopyInputStream*> pointers;
  pointers.reserve(pieces.size());
  for (const std::string_view piece : pieces)
    pointers.push_back(&parts.emplace_back(piece.data(), static_cast<int>(piece.size())));
  io::ConcatenatingInputStream whole(pointers.data(), static_cast<int>(pointers.size()));
  return read(whole);
}

// False if the message is malformed.
bool CountValues(io::CodedInputStream& input, const Descriptor& type, int64_t& count) {
  while (const uint32_t tag = input.ReadTag()) {
    if (++count > kMostValues) break;
    const WireFormatLite::WireType kind = WireFormatLite::GetTagWireType(tag);
    if (kind == WireFormatLite::WIRETYPE_START_GROUP) return false;
    if (kind != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      if (!WireFormatLite::SkipField(&input, tag)) return false;
      continue;
    }
    int length = 0;
    if (!input.ReadVarintSizeAsInt(&length)) return false;
    const FieldDescriptor* field = type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    if (field != nullptr && field->message_type() != nullptr) {
      const io::CodedInputStream::Limit outer = input.PushLimit(length);
      if (!CountValues(input, *field->message_type(), count)) return false;
      input.PopLimit(outer);
      continue;
    }
    if (field != nullptr && field->is_packable()) count += length;
    if (!input.Skip(length)) return false;
  }
  if (count > kMostValues) throw LimitError("the message has over {} values", kMostValues);
  return input.ConsumedEntireMessage();
}

}  // namespace

void ParseRequest(std::span<const std::string_view> pieces, google::protobuf::Message& message) {
  const auto count = [&](io::ZeroCopyInputStream& bytes) {
    io::CodedInputStream input(&bytes);
    int64_t values = 0;
    return CountValues(input, *message.GetDescriptor(), values);
  };
  const auto parse = [&](io::ZeroCopyInputStream& bytes) {
    return message.ParseFromZeroCopyStream(&bytes);
  };
  if (!ReadPieces(pieces, count) || !ReadPieces(pieces, parse))
    throw Error("the message is not a valid {}", message.GetTypeName());
}

}  // namespace mien

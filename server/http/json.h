#pragma once

#include <string>
#include <string_view>

#include "server/http/http.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace mien {

// Protobuf's JSON mapping of a response, with the .proto's own names and with zeros written out.
// `csv`, unless it is empty, becomes one more member.
std::string ToJson(const google::protobuf::Message& message, std::string_view csv = {});

// Adds the fields of a JSON object. Throws Error, also at a field that the message lacks.
void MergeJson(std::string_view json, google::protobuf::Message& message);

// {"error": {"status": ..., "message": ...}}
std::string ErrorJson(std::string_view status, std::string_view message);
HttpResponse ErrorResponse(int http_status, std::string_view status, std::string_view message);

std::string JsonString(std::string_view text);
bool IsJson(std::string_view text);

}  // namespace mien

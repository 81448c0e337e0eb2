#include "server/http/requests.h"

extern "C" {
#include <libavutil/base64.h>
}

#include <charconv>

#include "core/base/error.h"
#include "server/http/json.h"
#include "server/stream/wire.h"

namespace mien {
namespace {

using google::protobuf::FieldDescriptor;

// Without spaces round them, and without empty ones.
std::vector<std::string_view> PartsOf(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    const std::string_view part = text.substr(start, end - start);
    if (const size_t first = part.find_first_not_of(' '); first != std::string_view::npos)
      parts.push_back(part.substr(first, part.find_last_not_of(' ') + 1 - first));
  }
  return parts;
}

template <class Number>
bool ReadWhole(std::string_view text, Number& number, int base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size();
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i] == '+' ? ' ' : text[i]);
    if (text[i] == '%') {
      if (i + 2 >= text.size() || !ReadWhole(text.substr(i + 1, 2), byte, 16))
        throw Error("a % in the query must be followed by two hexadecimal digits");
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

std::vector<std::pair<std::string, std::string>> ParametersOf(std::string_view query) {
  std::vector<std::pair<std::string, std::string>> parameters;
  for (const std::string_view part : PartsOf(query, '&')) {
    const size_t equals = std::min(part.find('='), part.size());
    parameters.emplace_back(PercentDecoded(part.substr(0, equals)),
                            PercentDecoded(part.substr(std::min(equals + 1, part.size()))));
  }
  return parameters;
}

// It does not repeat the name or the value: either may be a token, and errors are logged.
[[noreturn]] void RefuseParameter(const std::string& known) {
  throw Error("the query may hold only {}; a token goes in the Authorization header", known);
}

std::string SourceName(const std::string& value) {
  // Every row repeats it.
  constexpr size_t kLongest = 1000;
  if (value.size() > kLongest) throw Error("csv takes a name of at most {} bytes", kLongest);
  return value;
}

// A list needs no brackets, a string no quotes, and a flag no value.
std::string JsonValue(const FieldDescriptor& field, const std::string& value) {
  if (field.is_repeated()) return value.starts_with('[') ? value : "[" + value + "]";
  if (field.type() == FieldDescriptor::TYPE_STRING) return JsonString(value);
  if (field.type() != FieldDescriptor::TYPE_BOOL) return value;
  if (value == "0") return "false";
  return value.empty() || value == "1" ? "true" : value;
}

std::vector<std::string_view> ProtocolsOf(const HttpRequest& request) {
  return PartsOf(request.Header("sec-websocket-protocol"), ',');
}

}  // namespace

ImageQuery ReadImageQuery(std::string_view query) {
  const google::protobuf::Descriptor& type = *v1::Options::descriptor();
  ImageQuery read;
  for (const auto& [name, value] : ParametersOf(query)) {
    if (name == "csv") {
      read.csv = SourceName(value);
      continue;
    }
    const FieldDescriptor* field = type.FindFieldByName(name);
    if (field == nullptr) {
      std::string known;
      for (int i = 0; i < type.field_count(); ++i)
        known += fmt::format("{}, ", type.field(i)->name());
      RefuseParameter(known + "and csv");
    }
    const std::string json = JsonValue(*field, value);
    if (!IsJson(json)) throw Error("{} in the query is not a number, true, false or JSON", name);
    MergeJson(fmt::format(R"({{"{}":{}}})", name, json), read.options);
  }
  return read;
}

SocketQuery ReadSocketQuery(std::string_view query) {
  // JavaScript's whole numbers end at 2^53, and face ids at 2^32.
  constexpr int64_t kMost = int64_t{1} << 52;
  SocketQuery read;
  const std::map<std::string, std::pair<int64_t*, int64_t>> numbers = {
      {"frames_before", {&read.frames_before, kMost}},
      {"time_before_us", {&read.time_before_us, kMost}},
      {"first_face_id", {&read.first_face_id, int64_t{1} << 31}}};
  for (const auto& [name, value] : ParametersOf(query)) {
    if (name == "csv") {
      read.csv = SourceName(value);
      continue;
    }
    if (!numbers.contains(name))
      RefuseParameter("frames_before, time_before_us, first_face_id and csv");
    const auto [number, most] = numbers.at(name);
    if (!ReadWhole(value, *number, 10) || *number < 0 || *number > most)
      throw Error("{} must be a whole number from 0 to {}", name, most);
  }
  return read;
}

v1::AnalyzeRequest ReadSocketMessage(const std::string& bytes, bool is_text) {
  v1::AnalyzeRequest request;
  if (is_text) {
    MergeJson(bytes, request);
  } else if (bytes.starts_with("\xFF\xD8") || bytes.starts_with("\x89PNG")) {
    throw Error("a binary message is an AnalyzeRequest in Protobuf's encoding, not a bare picture");
  } else {
    ParseRequest(bytes, request);
  }
  return request;
}

bool OffersSocketProtocol(const HttpRequest& request) {
  return std::ranges::count(ProtocolsOf(request), kSocketProtocol) > 0;
}

std::string AuthorizationOf(const HttpRequest& request) {
  constexpr std::string_view kPrefix = "mien.bearer.";
  for (const std::string_view protocol : ProtocolsOf(request)) {
    if (!protocol.starts_with(kPrefix)) continue;
    std::string base64(protocol.substr(kPrefix.size()));
    std::ranges::replace(base64, '-', '+');
    std::ranges::replace(base64, '_', '/');
    std::vector<uint8_t> token(base64.size() + 1);
    token.resize(std::max(
        0, av_base64_decode(token.data(), base64.c_str(), static_cast<int>(token.size()))));
    return "Bearer " + std::string(token.begin(), token.end());
  }
  return std::string(request.Header("authorization"));
}

}  // namespace mien

#include "server/http/json.h"

#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/json_text.h"
#include "core/base/error.h"

namespace mien {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// Protobuf's own printer would take a good share of a frame's time; a test holds this one to it.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  void Write(const Message& message) {
    const Reflection& reflection = *message.GetReflection();
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    out_ += '{';
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor* field = type.field(i);
      if (field->has_presence() && !reflection.HasField(message, field)) continue;
      out_.append(1, '"').append(field->name()).append("\":");
      if (field->is_repeated()) {
        out_ += '[';
        for (int at = 0, size = reflection.FieldSize(message, field); at < size; ++at) {
          WriteValue(reflection, message, field, at);
          out_ += ',';
        }
        EndList(']');
      } else {
        WriteValue(reflection, message, field, -1);
      }
      out_ += ',';
    }
    EndList('}');
  }

 private:
  // `at` is -1 for a field that is not repeated.
  void WriteValue(const Reflection& from, const Message& message, const FieldDescriptor* field,
                  int at) {
    const auto get = [&](auto single, auto repeated) {
      return at < 0 ? (from.*single)(message, field) : (from.*repeated)(message, field, at);
    };
    using R = Reflection;
    switch (field->type()) {
      case FieldDescriptor::TYPE_FLOAT: return WriteReal(get(&R::GetFloat, &R::GetRepeatedFloat));
      case FieldDescriptor::TYPE_UINT32:
        return WriteDigits(get(&R::GetUInt32, &R::GetRepeatedUInt32));
      case FieldDescriptor::TYPE_INT64: return WriteQuoted(get(&R::GetInt64, &R::GetRepeatedInt64));
      case FieldDescriptor::TYPE_UINT64:
        return WriteQuoted(get(&R::GetUInt64, &R::GetRepeatedUInt64));
      case FieldDescriptor::TYPE_BOOL:
        out_ += get(&R::GetBool, &R::GetRepeatedBool) ? "true" : "false";
        return;
      case FieldDescriptor::TYPE_STRING:
        out_ += JsonString(get(&R::GetString, &R::GetRepeatedString));
        return;
      case FieldDescriptor::TYPE_MESSAGE:
        return Write(at < 0 ? from.GetMessage(message, field)
                            : from.GetRepeatedMessage(message, field, at));
      default: throw std::logic_error("no response had a field of this type until now");
    }
  }

  void WriteReal(float value) {
    if (std::isfinite(value)) return WriteDigits(value);
    const std::string_view infinity = value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
    out_ += std::isnan(value) ? "\"NaN\"" : infinity;
  }

  template <class Number>
  void WriteQuoted(Number value) {
    out_ += '"';
    WriteDigits(value);
    out_ += '"';
  }

  template <class Number>
  void WriteDigits(Number value) {
    std::array<char, 32> text{};
    out_.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr);
  }

  void EndList(char bracket) {
    if (out_.back() == ',') out_.pop_back();
    out_ += bracket;
  }

  std::string& out_;
};

}  // namespace

std::string ToJson(const Message& message, std::string_view csv) {
  std::string json;
  json.reserve(8 << 10);
  JsonWriter(json).Write(message);
  if (!csv.empty()) json.insert(json.size() - 1, ",\"csv\":" + JsonString(csv));
  return json;
}

void MergeJson(std::string_view json, Message& message) {
  // "{}," is 3 bytes, and a hundred once parsed. Base64 has none of these letters.
  constexpr int64_t kMostValues = 20'000;
  if (std::ranges::count_if(json, [](char c) { return c == ',' || c == '{' || c == '['; }) >
      kMostValues)
    throw LimitError("the JSON is over the limit of {} values", kMostValues);
  const std::unique_ptr<Message> parsed(message.New());
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, parsed.get());
  if (!status.ok()) {
    // The rest quotes the input, which may be pixels, and errors are logged.
    const std::string reason(status.message());
    constexpr size_t kLongestReason = 100;
    const size_t end = std::min({reason.find_first_of("\n\""), reason.size(), kLongestReason});
    throw Error("bad JSON for {}: {}", message.GetDescriptor()->name(), reason.substr(0, end));
  }
  message.ByteSizeLong() == 0 ? message.GetReflection()->Swap(&message, parsed.get())
                              : message.MergeFrom(*parsed);
}

std::string ErrorJson(std::string_view status, std::string_view message) {
  return fmt::format(R"({{"error":{{"status":"{}","message":{}}}}})", status, JsonString(message));
}

HttpResponse ErrorResponse(int http_status, std::string_view status, std::string_view message) {
  return {http_status, "application/json", ErrorJson(status, message) + "\n"};
}

std::string JsonString(std::string_view text) { return text.empty() ? "\"\"" : JsonText(text); }

bool IsJson(std::string_view text) { return nlohmann::json::accept(text); }

}  // namespace mien

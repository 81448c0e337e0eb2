#include "server/stream/engine.h"

#include "server/stream/log.h"

namespace mien {

Ending Ending::From(const std::exception& error) {
  Code code = kInternal;
  if (dynamic_cast<const Error*>(&error) != nullptr) code = kInvalidArgument;
  if (dynamic_cast<const NotFoundError*>(&error) != nullptr) code = kNotFound;
  if (dynamic_cast<const LimitError*>(&error) != nullptr) code = kResourceExhausted;
  if (dynamic_cast<const BusyError*>(&error) != nullptr) code = kUnavailable;
  return {code, error.what()};
}

void Ending::Record(Engine& engine, uint64_t call) const {
  static const std::map<Code, std::string_view> kNames = {
      {kOk, "OK"},
      {kCancelled, "CANCELLED"},
      {kInvalidArgument, "INVALID_ARGUMENT"},
      {kDeadlineExceeded, "DEADLINE_EXCEEDED"},
      {kNotFound, "NOT_FOUND"},
      {kResourceExhausted, "RESOURCE_EXHAUSTED"},
      {kInternal, "INTERNAL"},
      {kUnavailable, "UNAVAILABLE"},
      {kUnauthenticated, "UNAUTHENTICATED"}};
  engine.metrics.CountCall(kNames.at(code));
  LogLevel level = code <= kCancelled ? LogLevel::kInfo : LogLevel::kWarning;
  if (code == kInternal) level = LogLevel::kError;
  Log(level, fmt::format("ended {}{}{}", kNames.at(code), message.empty() ? "" : ": ", message),
      call);
}

}  // namespace mien

#include "server/stream/ending.h"

#include "core/base/error.h"

namespace mien {

Ending Ending::From(const std::exception& error) {
  Code code = kInternal;
  if (dynamic_cast<const Error*>(&error) != nullptr) code = kInvalidArgument;
  if (dynamic_cast<const NotFoundError*>(&error) != nullptr) code = kNotFound;
  if (dynamic_cast<const LimitError*>(&error) != nullptr) code = kResourceExhausted;
  if (dynamic_cast<const BusyError*>(&error) != nullptr) code = kUnavailable;
  return {code, error.what()};
}

const std::map<Ending::Code, std::string_view>& Ending::Names() {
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
  return kNames;
}

}  // namespace mien

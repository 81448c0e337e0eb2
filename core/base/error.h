#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace mien {

// A failure that the user can act on. The message names the cause.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The input is past a stated limit.
class LimitError : public Error {
  using Error::Error;
};

// There is no room just now; the same request may work later or elsewhere.
class BusyError : public Error {
  using Error::Error;
};

class NotFoundError : public Error {
  using Error::Error;
};

// The command line asks for something that cannot be done with any input.
class UsageError : public Error {
  using Error::Error;
};

}  // namespace mien

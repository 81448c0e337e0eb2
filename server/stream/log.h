#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mien {

// spdlog's numbers.
enum class LogLevel : uint8_t { kInfo = 2, kWarning, kError };

// Until this is called nothing is logged.
void StartLogging(bool json, LogLevel least);

// One line on stderr, whatever the message holds. A `stream` of 0 is none.
void Log(LogLevel level, std::string_view message, uint64_t stream = 0);

}  // namespace mien

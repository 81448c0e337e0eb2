#include "server/stream/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <nlohmann/json.hpp>

#include "common/console.h"
#include "common/json_text.h"

namespace mien {
namespace {

struct LogSettings {
  std::unique_ptr<spdlog::logger> logger;
  bool json = false;
};

LogSettings& Settings() {
  static LogSettings settings;
  return settings;
}

}  // namespace

void StartLogging(bool json, LogLevel least) {
  auto logger =
      std::make_unique<spdlog::logger>("mien", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern(
      json ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l",%v})" : "%Y-%m-%dT%T.%eZ %l %v",
      spdlog::pattern_time_type::utc);
  logger->set_level(static_cast<spdlog::level::level_enum>(least));
  Settings() = {std::move(logger), json};
}

void Log(LogLevel level, std::string_view message, uint64_t stream) {
  const auto& [logger, json] = Settings();
  const auto severity = static_cast<spdlog::level::level_enum>(level);
  if (!logger || !logger->should_log(severity)) return;
  if (json) {
    logger->log(severity, R"({}"message":{})",
                stream == 0 ? "" : fmt::format(R"("stream":{},)", stream), JsonText(message));
  } else {
    logger->log(severity, "{}{}", stream == 0 ? "" : fmt::format("stream {}: ", stream),
                Printable(message));
  }
}

}  // namespace mien

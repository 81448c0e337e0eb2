#pragma once

#include <CLI/CLI.hpp>

namespace mien {

// A subcommand with the arguments that its flags fill in.
template <typename Arguments>
std::pair<CLI::App&, Arguments&> AddCommand(CLI::App& app, const char* name, const char* summary,
                                            const char* example, void (*run)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand(name, summary);
  command->footer("Example:\n  " + app.get_name() + " " + example);
  command->callback([arguments, run] { run(*arguments); });
  return {*command, *arguments};
}

// A flag whose one word holds values between commas.
inline CLI::Option* AddList(CLI::App& command, const char* flag, std::vector<std::string>& values,
                            const char* help) {
  return command.add_option(flag, values, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform([](const std::string& value) { return CLI::detail::trim_copy(value); });
}

}  // namespace mien

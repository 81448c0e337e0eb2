#pragma once

#include <functional>
#include <string_view>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own.
class App;
}

namespace mien {

// Thrown to exit with 1 after the failures have been reported.
struct SomeInputFailed {};

const char* Version();

// Runs a program whose flags and callbacks `define` adds, and returns its exit code: 0 if all was
// done, 1 after an Error or SomeInputFailed, 2 after wrong usage.
int RunProgram(const char* name, const char* summary, int argc, char** argv,
               const std::function<void(CLI::App&)>& define);

// One line on stderr. Control characters in it are shown, not obeyed.
void Say(std::string_view line);

// Data for stdout. Throws if it cannot be written.
void Print(std::string_view text);

}  // namespace mien

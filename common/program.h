#pragma once

#include <functional>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace mien {

// Thrown to exit with 1 after the failures have been reported.
struct SomeInputFailed {};

const char* Version();

// Mien runs whole jobs in parallel, and OpenCV's and OpenBLAS's own threads would also change the
// last bits. RunProgram calls it.
void KeepLibrariesOnOneThread();

// Runs a program whose flags and callbacks `define` adds, and returns its exit code: 0 if all was
// done, 1 after an Error or SomeInputFailed, 2 after wrong usage.
int RunProgram(const char* name, const char* summary, int argc, char** argv,
               const std::function<void(CLI::App&)>& define);

// Lets MIEN_MAX_FACES stand in for --max-faces.
void AlsoFromEnvironment(CLI::Option& option);

}  // namespace mien

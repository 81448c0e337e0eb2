#include <CLI/CLI.hpp>
#include "common/program.h"
#include "trainer/cli/commands.h"
int main(int argc, char** argv) {
  mien::LandmarksArguments a{argv[1], argv[2], 1, 2};
  return mien::RunProgram("t", "t", 1, argv, [&](CLI::App&) { mien::RunLandmarks(a); });
}

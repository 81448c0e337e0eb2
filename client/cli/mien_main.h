#pragma once

namespace mien {

// The program `mien`, for a library that carries it. Returns the exit code.
int MienMain(int argc, char** argv);

}  // namespace mien

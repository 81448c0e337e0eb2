#include "common/program.h"

#include <cblas.h>
#include <fcntl.h>
#include <unistd.h>
#include <CLI/CLI.hpp>
#include <opencv2/core/utility.hpp>

#include <cstdio>
#include <string>

#include "common/console.h"
#include "common/credentials.h"
#include "core/base/error.h"

// Ends OpenBLAS's idle threads, which would spin for a tenth of a second. Only its pthread build
// has them.
extern "C" __attribute__((weak)) int blas_thread_shutdown_();

namespace mien {
namespace {

#ifdef __AVX2__
// Before any other constructor, since those are compiled for AVX2 too.
__attribute__((constructor(101), target("arch=x86-64"))) void RequireAvx2() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return;
  static_cast<void>(
      std::fputs("This build of Mien needs a CPU with AVX2. Build it with -DMIEN_X86_64_V3=OFF for "
                 "this one.\n",
                 stderr));
  _exit(1);
}
#endif

// A file that is opened later would get a closed one's number, and with it that one's text. The
// stand-in is opened the wrong way round, so that using it still fails.
void OccupyClosedStandardFiles() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0)
      open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

const char* Version() { return MIEN_VERSION; }

void KeepLibrariesOnOneThread() {
  cv::setNumThreads(0);
  openblas_set_num_threads(1);
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

int RunProgram(const char* name, const char* summary, int argc, char** argv,
               const std::function<void(CLI::App&)>& define) {
  OccupyClosedStandardFiles();
  KeepLibrariesOnOneThread();

  CLI::App app(summary, name);
  const auto fail = [name](const std::exception& error, int code) {
    Say(fmt::format("{}: {}", name, HideCredentials(error.what())));
    return code;
  };
  try {
    define(app);
    const std::string version = fmt::format("{} {}", name, Version());
    app.set_version_flag("--version", version);
    for (CLI::App* command : app.get_subcommands({}))
      command->set_version_flag("--version", version);
    app.parse(argc, argv);
    return 0;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    fail(error, 2);
    Say("Run with --help for more.");
    return 2;
  } catch (const SomeInputFailed&) {
    return 1;
  } catch (const UsageError& error) {
    return fail(error, 2);
  } catch (const std::exception& error) {
    return fail(error, 1);
  }
}

void AlsoFromEnvironment(CLI::Option& option) {
  std::string name = "MIEN_" + option.get_lnames().front();
  for (char& letter : name) letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  option.envname(name);
}

}  // namespace mien

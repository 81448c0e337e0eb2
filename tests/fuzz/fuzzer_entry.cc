// libFuzzer's entry points. Run as: fuzzer --TARGET CORPUS_FOLDER [libFuzzer's flags]

#include <opencv2/core.hpp>

#include "core/base/files.h"
#include "tests/fuzz/targets.h"

namespace {

const mien::FuzzTarget* chosen_target = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  if (*argc < 3) throw std::invalid_argument("give --TARGET and a corpus folder");
  cv::setNumThreads(0);
  chosen_target = &mien::FuzzTargets().at((*argv)[1] + 2);
  const mien::Path corpus = (*argv)[2];
  if (std::filesystem::is_regular_file(corpus)) return 0;
  int number = 0;
  for (const std::string& seed : chosen_target->seeds())
    mien::WriteFile(corpus / ("seed" + std::to_string(++number)), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen_target->run({reinterpret_cast<const char*>(data), size});
  return 0;
}

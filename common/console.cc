#include "common/console.h"

#include <unistd.h>

#include <cstdio>

#include "core/base/error.h"
#include "core/base/files.h"

namespace mien {

std::string Printable(std::string_view raw) {
  std::string text;
  for (const char letter : raw) {
    if (std::iscntrl(static_cast<unsigned char>(letter)) != 0) {
      text += fmt::format("\\x{:02x}", letter);
    } else {
      text += letter;
    }
  }
  return text;
}

void Say(std::string_view line) {
  // On a terminal, a progress bar may hold the line.
  const std::string text = (isatty(STDERR_FILENO) != 0 ? "\r\x1B[K" : "") + Printable(line) + '\n';
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

void Print(std::string_view text) {
  if (!WriteAll(STDOUT_FILENO, text)) {
    throw Error("cannot write to standard output: {}", LastSystemError());
  }
}

}  // namespace mien

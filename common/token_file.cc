#include "common/token_file.h"

#include <algorithm>
#include <sstream>

#include "core/base/error.h"

namespace mien {

std::vector<std::string> ParseTokens(std::string_view text, const Path& file) {
  std::istringstream lines{std::string(WithoutBom(text))};
  std::vector<std::string> tokens;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    // Were "# staff" taken for a token, anyone could guess it.
    if (line.starts_with('#')) continue;
    if (!std::ranges::all_of(line, [](char letter) { return letter > ' ' && letter <= '~'; })) {
      throw Error("{}: a token must be ASCII without spaces, on a line of its own", file.string());
    }
    tokens.push_back(line);
  }
  return tokens;
}

std::vector<std::string> ReadTokens(const Path& file) {
  std::vector<std::string> tokens = ParseTokens(ReadFile(file), file);
  if (tokens.empty()) throw Error("{} holds no token", file.string());
  return tokens;
}

}  // namespace mien

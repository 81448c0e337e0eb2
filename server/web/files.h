#pragma once

#include <string>
#include <string_view>

namespace mien {

struct WebFile {
  std::string_view type;
  std::string_view text;
};

// The live page and the browser client, which are built into the program. Null for other paths.
const WebFile* FindWebFile(const std::string& path);

}  // namespace mien

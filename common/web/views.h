#pragma once

#include <string>
#include <string_view>
#include <vector>

// The drawing code that the live page and the report share.

namespace mien {

struct ViewModule {
  std::string name;
  std::string_view text;
};

// Each comes after those that it imports.
std::vector<ViewModule> ViewModules();

const char* ThemeStyle();

// They and `main` as one module, for a page that is a single file. So each import must be one line,
// and no two of them may have the same name at the top level.
std::string JoinedWithViews(std::string_view main);

}  // namespace mien

#pragma once

#include <string>
#include <string_view>

namespace mien {

// With its control characters spelled out, so that a terminal shows and does not obey them.
std::string Printable(std::string_view raw);

// One printable line on stderr.
void Say(std::string_view line);

// Data for stdout. Throws if it cannot be written.
void Print(std::string_view text);

}  // namespace mien

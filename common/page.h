#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace mien {

// An element with the id "data", whose content is `data` as JSON and never markup.
std::string DataElement(const nlohmann::json& data);

// A self-contained HTML page. `script` builds it from the constant `data`, with Chart.js and the
// helper `add(parent, tag, text)`. Users' text reaches the page only through `data`, and so stays
// text.
std::string MakePage(std::string_view title, const nlohmann::json& data, std::string_view script);

}  // namespace mien

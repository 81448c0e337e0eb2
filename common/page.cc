#include "common/page.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "common/json_text.h"

namespace mien {

const char* ChartScript();
const char* PageStyle();

std::string DataElement(const nlohmann::json& data) {
  std::string element = R"(<script type="application/json" id="data">)";
  for (const char letter : JsonText(data)) {
    element += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  return element + "</script>";
}

std::string MakePage(std::string_view title, const nlohmann::json& data, std::string_view script) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
<body>
<h1>{0}</h1>
{2}
<script>{3}</script>
<script>
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const add = (parent, tag, text = "") =>
  Object.assign(parent.appendChild(document.createElement(tag)), {{ textContent: text }});
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
{4}</script>
</body>
</html>
)",
                     title, PageStyle(), DataElement(data), ChartScript(), script);
}

}  // namespace mien

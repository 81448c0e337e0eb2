#include "server/web/files.h"

#include <map>

#include "common/web/views.h"

namespace mien {

const char* ClientScript();
const char* ClientTypes();
const char* DisplayScript();
const char* LivePage();
const char* LivePageIcon();
const char* LivePageScript();
const char* LivePageStyle();
const char* WordingScript();

const WebFile* FindWebFile(const std::string& path) {
  static const std::map<std::string, WebFile> kFiles = [] {
    constexpr std::string_view kScript = "text/javascript; charset=utf-8";
    constexpr std::string_view kStyle = "text/css; charset=utf-8";
    std::map<std::string, WebFile> files = {
        {"/", {"text/html; charset=utf-8", LivePage()}},
        {"/display.js", {kScript, DisplayScript()}},
        {"/icon.svg", {"image/svg+xml", LivePageIcon()}},
        {"/mien.d.ts", {"text/plain; charset=utf-8", ClientTypes()}},
        {"/mien.js", {kScript, ClientScript()}},
        {"/page.css", {kStyle, LivePageStyle()}},
        {"/page.js", {kScript, LivePageScript()}},
        {"/theme.css", {kStyle, ThemeStyle()}},
        {"/wording.js", {kScript, WordingScript()}}};
    for (const auto& [name, text] : ViewModules()) files["/" + name] = {kScript, text};
    return files;
  }();
  const auto file = kFiles.find(path);
  return file == kFiles.end() ? nullptr : &file->second;
}

}  // namespace mien

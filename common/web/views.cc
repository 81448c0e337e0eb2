#include "common/web/views.h"

#include <sstream>

namespace mien {

const char* DomScript();
const char* FacesScript();
const char* LanesScript();
const char* TrackScript();
const char* TrustScript();

std::vector<ViewModule> ViewModules() {
  return {{"dom.js", DomScript()},
          {"faces.js", FacesScript()},
          {"track.js", TrackScript()},
          {"trust.js", TrustScript()},
          {"lanes.js", LanesScript()}};
}

std::string JoinedWithViews(std::string_view main) {
  std::stringstream all;
  for (const ViewModule& view : ViewModules()) all << view.text;
  all << main;
  std::string joined;
  for (std::string line; std::getline(all, line);) {
    if (!line.starts_with("import ")) joined += line + '\n';
  }
  return joined;
}

}  // namespace mien

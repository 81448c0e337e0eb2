#include <sstream>

#include "client/cli/commands.h"
#include "client/inputs/times.h"
#include "core/base/error.h"
#include "core/model/action_unit.h"

namespace mien {
namespace {

int64_t TimeFlag(const char* flag, const std::string& text) {
  if (text.empty()) return 0;
  if (const std::optional<int64_t> time = ParseTime(text)) return *time;
  throw UsageError("{} is \"{}\", but must be seconds or minutes:seconds", flag, text);
}

// From "6+12".
v1::Combination ParseCombination(const std::string& text) {
  std::istringstream parts(text);
  std::vector<std::string> units;
  for (std::string part; std::getline(parts >> std::ws, part, '+');)
    units.push_back(part.substr(0, part.find_last_not_of(' ') + 1));
  v1::Combination combination;
  for (const int unit : ParseActionUnits(units)) combination.add_action_units(unit);
  return combination;
}

}  // namespace

AnalysisRequest MakeRequest(const AnalyzeArguments& arguments) {
  AnalysisRequest request = arguments.request;
  request.openface = arguments.format == "openface";
  request.needs_landmarks = arguments.has_overlays();
  v1::StreamConfig& config = request.config;
  config.set_live(arguments.live);
  for (const std::string& text : arguments.combinations)
    *config.add_combinations() = ParseCombination(text);
  v1::FrameSelection& selection = *config.mutable_selection();
  selection.set_start_us(TimeFlag("--start", arguments.start));
  selection.set_end_us(TimeFlag("--end", arguments.end));
  if (!arguments.end.empty() && selection.end_us() <= selection.start_us())
    throw UsageError("--end must be after --start");
  selection.set_frames_per_second(arguments.fps);
  v1::Options& options = *config.mutable_options();
  for (const int unit : ParseActionUnits(arguments.units)) options.add_action_units(unit);
  for (const std::string& region : arguments.regions) *options.add_regions() = ParseRegion(region);
  options.set_max_faces(arguments.max_faces);
  options.set_min_face_pixels(arguments.min_face);
  options.set_landmarks(arguments.landmarks);
  options.set_no_smoothing(arguments.no_smoothing);
  return request;
}

}  // namespace mien

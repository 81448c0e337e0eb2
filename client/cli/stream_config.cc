#include <sstream>

#include "client/cli/commands.h"
#include "client/inputs/times.h"
#include "common/csv_reader.h"
#include "core/base/error.h"
#include "core/model/action_unit.h"

namespace mien {
namespace {

int64_t TimeFlag(const char* flag, const std::string& text) {
  if (text.empty()) return 0;
  if (const std::optional<int64_t> time = ParseTime(text)) return *time;
  throw UsageError("{} is \"{}\", but must be seconds or minutes:seconds", flag, text);
}

v1::Region ParseRegion(const std::string& text) {
  const size_t equals = text.rfind('=');
  std::istringstream cells(text.substr(equals + 1));
  std::vector<float> numbers;
  for (std::string cell; std::getline(cells >> std::ws, cell, ',');)
    numbers.push_back(static_cast<float>(ParseNumber(cell).value_or(NAN)));
  if (equals == std::string::npos || numbers.size() != 4 ||
      std::ranges::any_of(numbers, [](float n) { return std::isnan(n); }) ||
      std::min(numbers[2], numbers[3]) <= 1) {
    throw UsageError("--region is \"{}\", but must be NAME=x,y,width,height in pixels", text);
  }
  v1::Region region;
  region.set_name(text.substr(0, equals));
  v1::Box& box = *region.mutable_box();
  box.set_x(numbers[0]);
  box.set_y(numbers[1]);
  box.set_width(numbers[2]);
  box.set_height(numbers[3]);
  return region;
}

}  // namespace

v1::StreamConfig MakeStreamConfig(const AnalyzeArguments& arguments) {
  v1::StreamConfig config;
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
  return config;
}

}  // namespace mien

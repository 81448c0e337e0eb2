#include "client/batch/regions.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "client/batch/source_names.h"
#include "common/json_text.h"
#include "core/base/error.h"

namespace mien {
namespace {

// Nothing unless it is four numbers, and in pixels rather than shares of the picture.
std::optional<v1::Region> MakeRegion(const std::string& name, const std::vector<double>& numbers) {
  const auto is_usable = [](double number) { return std::abs(number) < 1e9; };
  if (numbers.size() != 4 || !std::ranges::all_of(numbers, is_usable) ||
      std::min(numbers[2], numbers[3]) <= 1) {
    return std::nullopt;
  }
  v1::Region region;
  region.set_name(name);
  v1::Box& box = *region.mutable_box();
  box.set_x(static_cast<float>(numbers[0]));
  box.set_y(static_cast<float>(numbers[1]));
  box.set_width(static_cast<float>(numbers[2]));
  box.set_height(static_cast<float>(numbers[3]));
  return region;
}

v1::Region ReadRegion(const CsvReader& reader) {
  const size_t name = reader.Column("region");
  if (reader.Text(name).empty()) reader.FailCell(name, "a name");
  std::vector<double> numbers;
  for (const char* column : {"x", "y", "width", "height"})
    numbers.push_back(reader.RequiredNumber(reader.Column(column)));
  const std::optional<v1::Region> region = MakeRegion(reader.Text(name), numbers);
  if (!region) reader.Fail("the width and height are in pixels, and must be over 1");
  return *region;
}

}  // namespace

v1::Region ParseRegion(const std::string& text) {
  const size_t equals = text.rfind('=');
  std::istringstream cells(text.substr(equals + 1));
  std::vector<double> numbers;
  for (std::string cell; std::getline(cells >> std::ws, cell, ',');)
    numbers.push_back(ParseNumber(cell).value_or(NAN));
  const std::optional<v1::Region> region = MakeRegion(text.substr(0, equals), numbers);
  if (equals == std::string::npos || !region)
    throw UsageError("--region is \"{}\", but must be NAME=x,y,width,height in pixels", text);
  if (!IsUtf8(region->name())) throw UsageError("a region's name is not UTF-8");
  return *region;
}

RegionPlan::RegionPlan(Regions usual, const Path& table, const std::vector<Input>& inputs)
    : usual_(std::move(usual)) {
  for (const v1::Region& region : usual_) names_.insert(region.name());
  if (table.empty()) return;
  std::set<std::string> known;
  for (const Input& input : inputs) {
    for (const std::string& name : SourceNames(input)) known.insert(name);
  }
  CsvReader reader(table, "source");
  const size_t source = reader.Column("source");
  while (reader.Next()) {
    const v1::Region region = ReadRegion(reader);
    std::set<std::string> keys = {""};
    if (!IsMissingValue(reader.Text(source))) {
      const auto [written, path] = SourceNames(reader, source);
      std::error_code ignored;
      if (!known.contains(written) && !known.contains(path) &&
          !std::filesystem::exists(written, ignored) && !std::filesystem::exists(path, ignored)) {
        reader.FailCell(source, "an input's name, or a path from this table's folder");
      }
      keys = {written, path};
    }
    for (const std::string& key : keys) {
      if (std::ranges::count(by_source_[key], region.name(), &v1::Region::name) > 0)
        reader.Fail("an earlier row has the same source and region");
      *by_source_[key].Add() = region;
    }
    names_.insert(region.name());
  }
  if (by_source_.empty()) throw Error("{} has no rows below its header", table.string());
}

const Regions& RegionPlan::For(const Input& input) const {
  const auto [written, path] = SourceNames(input);
  // A path gathers the rows that spell one file in different ways.
  for (const std::string& key : {path, written, std::string()}) {
    if (const auto found = by_source_.find(key); found != by_source_.end()) return found->second;
  }
  return usual_;
}

}  // namespace mien

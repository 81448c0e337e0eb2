#include "client/batch/neutral.h"

#include <fmt/ranges.h>

#include "client/batch/source_names.h"
#include "client/inputs/times.h"
#include "core/base/error.h"
#include "core/base/sha256.h"
#include "core/session/resting_faces.h"

namespace mien {
namespace {

// "" alone if there are none.
std::vector<std::string> RegionNames(const v1::Options& options) {
  std::vector<std::string> names;
  for (const v1::Region& region : options.regions()) names.push_back(region.name());
  if (names.empty()) names.emplace_back();
  return names;
}

v1::StreamConfig Measuring(const v1::Options& options, int64_t start_us, int64_t end_us,
                           bool portrait) {
  v1::StreamConfig config;
  *config.mutable_options() = options;
  config.mutable_options()->set_no_smoothing(true);
  if (portrait) config.mutable_options()->clear_regions();
  config.mutable_selection()->set_start_us(start_us);
  config.mutable_selection()->set_end_us(end_us);
  return config;
}

}  // namespace

NeutralPlan::NeutralPlan(const std::string& argument, const std::set<std::string>& regions) {
  if (argument.empty()) return;
  if (std::filesystem::exists(argument)) {
    if (IsVideoName(argument))
      throw UsageError("--neutral takes a picture, a time range or a table, not a video");
    if (IsPictureName(argument)) {
      entries_[{}] = {.picture = argument};
    } else {
      ReadTable(argument, regions);
    }
    return;
  }
  const size_t dash = std::min(argument.find('-'), argument.size() - 1);
  const std::optional<int64_t> start = ParseTime(argument.substr(0, dash));
  const std::optional<int64_t> end = ParseTime(argument.substr(dash + 1));
  if (!start || !end || *end <= *start) {
    throw UsageError("--neutral \"{}\" is neither a file nor a time range such as 0-5", argument);
  }
  entries_[{}] = {.start_us = *start, .end_us = *end};
}

void NeutralPlan::ReadTable(const Path& table, const std::set<std::string>& regions) {
  CsvReader reader(table, "source");
  const auto filled = [&](const char* name) {
    const std::optional<size_t> column = reader.FindColumn(name);
    return column && !IsMissingValue(reader.Text(*column)) ? column : std::nullopt;
  };
  const auto time = [&](size_t column) {
    std::string text = reader.Text(column);
    std::ranges::replace(text, ',', '.');
    const std::optional<int64_t> microseconds = ParseTime(text);
    if (!microseconds) reader.FailCell(column, "seconds or minutes:seconds");
    return *microseconds;
  };
  while (reader.Next()) {
    Entry entry;
    std::set<std::string> sources = {""};
    if (const auto source = filled("source")) {
      const auto [written, path] = SourceNames(reader, *source);
      sources = {written, path};
    }
    if (const auto region = filled("region")) {
      entry.region = reader.Text(*region);
      if (!regions.contains(entry.region)) reader.FailCell(*region, "the name of a region");
    }
    const auto [picture, start, end] =
        std::tuple(filled("picture"), filled("start"), filled("end"));
    if (picture && !start && !end) {
      entry.picture = reader.FilePath(*picture);
    } else if (!picture && start && end && time(*start) < time(*end)) {
      entry.start_us = time(*start);
      entry.end_us = time(*end);
    } else {
      reader.Fail("give either a picture, or a start and a later end");
    }
    for (const std::string& source : sources) {
      if (!entries_.emplace(std::pair(source, entry.region), entry).second) {
        reader.Fail("an earlier row has the same source and region");
      }
    }
  }
  if (entries_.empty()) throw Error("{} has no rows below its header", table.string());
}

const NeutralPlan::Entry& NeutralPlan::EntryFor(const Input& input,
                                                const std::string& region) const {
  // The row that names the most wins.
  const auto [name, path] = SourceNames(input);
  const std::string all;
  for (const auto& key : {std::pair(name, region),
                          {path, region},
                          {name, all},
                          {path, all},
                          {all, region},
                          {all, all}}) {
    if (const auto entry = entries_.find(key); entry != entries_.end()) return entry->second;
  }
  throw Error("the --neutral table has no row for it{}", region.empty() ? "" : " and " + region);
}

std::vector<v1::RestingFace> NeutralPlan::Calibrate(Backend& backend, const Input& input,
                                                    v1::Options& options,
                                                    std::string& checksum) const {
  std::vector<v1::RestingFace> faces;
  if (entries_.empty()) return faces;
  const v1::Options plain = options;
  std::map<const Entry*, RestingFaceMeter> meters;
  for (const std::string& region : RegionNames(plain)) {
    const Entry& entry = EntryFor(input, region);
    const bool from_picture = !entry.picture.empty();
    // One person's own picture is a portrait, not a view with the regions in it.
    const bool portrait = from_picture && !entry.region.empty();
    try {
      if (!from_picture && (input.is_live() || input.type == Input::Type::kPicture))
        throw Error("a time range needs a video file");
      // In a pass of its own and not as StreamConfig.resting, so that every frame is calibrated.
      if (const auto [meter, is_new] = meters.try_emplace(&entry); is_new) {
        ResultSink sink{.result = std::bind_front(&RestingFaceMeter::Add, &meter->second),
                        .checksum = checksum};
        FeedFile(backend, from_picture ? FileInput(entry.picture) : input,
                 Measuring(plain, entry.start_us, entry.end_us, portrait), sink);
        checksum = sink.checksum;
      }
      v1::RestingFace face = meters[&entry].Measure(portrait ? "" : region);
      if (!face.error().empty()) throw Error("{}", face.error());
      face.set_region(region);
      const auto index = static_cast<int>(faces.size());
      *(region.empty() ? options.mutable_baseline()
                       : options.mutable_regions(index)->mutable_baseline()) = face.baseline();
      faces.push_back(std::move(face));
    } catch (const Error& error) {
      throw Error("--neutral {}: {}", from_picture ? entry.picture.string() : "time range",
                  error.what());
    }
  }
  return faces;
}

std::vector<Path> NeutralPlan::Pictures() const {
  std::vector<Path> pictures;
  for (const auto& [key, entry] : entries_) {
    if (!entry.picture.empty()) pictures.push_back(entry.picture);
  }
  return pictures;
}

std::string NeutralPlan::Describe(const Input& input, const v1::Options& options) const {
  if (entries_.empty()) return {};
  std::vector<std::string> parts;
  for (const std::string& region : RegionNames(options)) {
    const Entry& entry = EntryFor(input, region);
    parts.push_back(entry.picture.empty() ? fmt::format("{}-{} us", entry.start_us, entry.end_us)
                                          : "picture " + Sha256OfFile(entry.picture));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace mien

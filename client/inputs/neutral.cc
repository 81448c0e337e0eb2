#include "client/inputs/neutral.h"

#include <set>

#include "client/inputs/times.h"
#include "common/credentials.h"
#include "common/csv_reader.h"
#include "core/base/error.h"
#include "core/base/sha256.h"

namespace mien {
namespace {

using Baselines = google::protobuf::RepeatedPtrField<v1::Baseline>;

// The probabilities seen, by region and AU.
struct Observations {
  void Add(const v1::FrameResult& result) {
    int judged = 0;
    for (const v1::Face& face : result.faces()) {
      if (face.success() && face.region().empty()) ++judged;
      for (const v1::ActionUnitResult& unit : face.action_units()) {
        values[face.region()][unit.number()].push_back(unit.probability());
      }
    }
    several_faces = several_faces || judged > 1;
  }

  Baselines Medians(const std::string& region) {
    if (several_faces)
      throw Error("it shows several faces; name them with --region, or give --max-faces 1");
    if (!values.contains(region))
      throw Error("it shows no face that can be judged{}", region.empty() ? "" : " in " + region);
    Baselines baselines;
    for (auto& [number, probabilities] : values[region]) {
      std::ranges::sort(probabilities);
      v1::Baseline& baseline = *baselines.Add();
      baseline.set_action_unit(number);
      baseline.set_probability(probabilities[probabilities.size() / 2]);
    }
    return baselines;
  }

  std::map<std::string, std::map<uint32_t, std::vector<float>>> values;
  bool several_faces = false;
};

}  // namespace

NeutralPlan::NeutralPlan(const std::string& argument, const v1::Options& options) {
  for (const v1::Region& region : options.regions()) regions_.push_back(region.name());
  if (regions_.empty()) regions_.emplace_back();
  if (argument.empty()) return;
  if (std::filesystem::exists(argument)) {
    if (IsVideoName(argument))
      throw UsageError("--neutral takes a picture, a time range or a table, not a video");
    if (IsPictureName(argument)) {
      entries_[{}] = {.picture = argument};
    } else {
      ReadTable(argument, options);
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

void NeutralPlan::ReadTable(const Path& table, const v1::Options& options) {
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
      // As the results name it, or relative to the table.
      sources = {HideCredentials(reader.Text(*source)), AbsolutePath(reader.FilePath(*source))};
    }
    if (const auto region = filled("region")) {
      entry.region = reader.Text(*region);
      if (std::ranges::count(options.regions(), entry.region, &v1::Region::name) == 0)
        reader.FailCell(*region, "the name of a --region");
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
  const std::string path = AbsolutePath(input.name);
  const std::string all;
  for (const auto& key : {std::pair(input.name, region),
                          {path, region},
                          {input.name, all},
                          {path, all},
                          {all, region},
                          {all, all}}) {
    if (const auto entry = entries_.find(key); entry != entries_.end()) return entry->second;
  }
  throw Error("the --neutral table has no row for it{}", region.empty() ? "" : " and " + region);
}

void NeutralPlan::Calibrate(Backend& backend, const Input& input, v1::StreamConfig& config,
                            std::string& checksum) const {
  if (entries_.empty()) return;
  const v1::Options plain = config.options();
  std::map<const Entry*, Observations> seen;
  for (int i = 0; i < std::ssize(regions_); ++i) {
    const Entry& entry = EntryFor(input, regions_[i]);
    const bool from_picture = !entry.picture.empty();
    // One person's own picture is a portrait, not a view with the regions in it.
    const bool portrait = from_picture && !entry.region.empty();
    try {
      if (!from_picture && (input.is_live() || input.type == Input::Type::kPicture))
        throw Error("a time range needs a video file");
      if (const auto [observations, is_new] = seen.try_emplace(&entry); is_new) {
        v1::StreamConfig measuring;
        *measuring.mutable_options() = plain;
        measuring.mutable_options()->set_no_smoothing(true);
        if (portrait) measuring.mutable_options()->clear_regions();
        measuring.mutable_selection()->set_start_us(entry.start_us);
        measuring.mutable_selection()->set_end_us(entry.end_us);
        Receiver receiver{.result = std::bind_front(&Observations::Add, &observations->second),
                          .checksum = checksum};
        FeedFile(backend, from_picture ? FileInput(entry.picture) : input, measuring, receiver);
        checksum = receiver.checksum;
      }
      v1::Options& options = *config.mutable_options();
      *(plain.regions().empty() ? options.mutable_baseline()
                                : options.mutable_regions(i)->mutable_baseline()) =
          seen[&entry].Medians(portrait ? "" : regions_[i]);
    } catch (const Error& error) {
      throw Error("--neutral {}: {}", from_picture ? entry.picture.string() : "time range",
                  error.what());
    }
  }
}

std::string NeutralPlan::Describe(const Input& input) const {
  std::vector<std::string> parts;
  for (size_t i = 0; !entries_.empty() && i < regions_.size(); ++i) {
    const Entry& entry = EntryFor(input, regions_[i]);
    parts.push_back(entry.picture.empty() ? fmt::format("{}-{} us", entry.start_us, entry.end_us)
                                          : "picture " + Sha256OfFile(entry.picture));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace mien

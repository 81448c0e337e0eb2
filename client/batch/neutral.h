#pragma once

#include <set>

#include "client/inputs/feed.h"

namespace mien {

// What --neutral says about where each person's resting face can be seen.
class NeutralPlan {
 public:
  // `argument` is a picture, a time range such as "0-5", a table, or empty for no calibration.
  // `regions` are the names that a table may use.
  NeutralPlan(const std::string& argument, const std::set<std::string>& regions);

  // Measures the input's resting faces, sets them as the options' baselines, and returns them.
  // `checksum` is as ResultSink's. Throws if one cannot be seen, or if it is not clear whose it is.
  std::vector<v1::RestingFace> Calibrate(Backend& backend, const Input& input, v1::Options& options,
                                         std::string& checksum) const;

  // Changes whenever the input's calibration would.
  std::string Describe(const Input& input, const v1::Options& options) const;
  std::vector<Path> Pictures() const;

 private:
  struct Entry {
    // Empty for every region.
    std::string region;
    // Empty to use the time range of the source itself.
    Path picture;
    int64_t start_us = 0;
    int64_t end_us = 0;
  };

  void ReadTable(const Path& table, const std::set<std::string>& regions);
  const Entry& EntryFor(const Input& input, const std::string& region) const;

  // By source and region, where empty means all. A source is there under each of its names.
  std::map<std::pair<std::string, std::string>, Entry> entries_;
};

}  // namespace mien

#pragma once

#include "client/inputs/feed.h"

namespace mien {

// What --neutral says about where each person's resting face can be seen.
class NeutralPlan {
 public:
  // `argument` is a picture, a time range such as "0-5", a table, or empty for no calibration.
  NeutralPlan(const std::string& argument, const v1::Options& options);

  // Measures the input's resting faces, and sets them as the config's baselines. `checksum` is as
  // Receiver's. Throws if one cannot be seen, or if it is not clear whose it is.
  void Calibrate(Backend& backend, const Input& input, v1::StreamConfig& config,
                 std::string& checksum) const;

  // Changes whenever the input's calibration would.
  std::string Describe(const Input& input) const;

 private:
  struct Entry {
    // Empty for every region.
    std::string region;
    // Empty to use the time range of the source itself.
    Path picture;
    int64_t start_us = 0;
    int64_t end_us = 0;
  };

  void ReadTable(const Path& table, const v1::Options& options);
  const Entry& EntryFor(const Input& input, const std::string& region) const;

  // By source and region, where empty means all. A source is there as it was written and as a path.
  std::map<std::pair<std::string, std::string>, Entry> entries_;
  // "" alone if there are none.
  std::vector<std::string> regions_;
};

}  // namespace mien

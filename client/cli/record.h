#pragma once

#include <nlohmann/json.hpp>

#include "client/inputs/input.h"
#include "mien/v1/analysis.pb.h"

namespace mien {

// What one input came to.
struct Record {
  // Of the model.
  std::string checksum;
  int64_t frames = 0;
  int64_t frames_with_face = 0;
  int64_t dropped = 0;
  // Its share of --events, --summary and --report, by those names, as far as it was made.
  nlohmann::json pieces = nlohmann::json::object();
};

// One input's results under --out-dir, and a hidden record of what made them, by which a second
// run knows that they are finished.
class StoredResult {
 public:
  // `settings` is all but the model and the input's content that the results depend on.
  StoredResult(const Path& out_dir, const Input& input, const std::string& extension,
               nlohmann::json settings);

  const Path& path() const { return path_; }
  // Nothing if there are no results yet. Throws if they are of another input, model or settings.
  std::optional<Record> Find(const std::string& checksum) const;
  void Commit(PendingFile& results, const Record& record) const;

 private:
  Path path_;
  Path record_path_;
  nlohmann::json origin_;
  bool live_;
};

nlohmann::json ConfigJson(const v1::StreamConfig& config);

}  // namespace mien

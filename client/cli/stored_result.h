#pragma once

#include <nlohmann/json.hpp>

#include "client/cli/job.h"

namespace mien {

// One input's results under --out-dir, and a hidden record of what made them, by which a second
// run knows that they are finished.
class StoredResult {
 public:
  // `settings` is all but the model and the input's content that the results depend on.
  StoredResult(const Path& out_dir, Path path, const Input& input, nlohmann::json settings);

  // Nothing if there are no results yet. Throws if they are of another input, model or settings,
  // or have been changed since.
  std::optional<JobOutcome> Find(const std::string& checksum) const;
  void Commit(PendingFile& results, const JobOutcome& outcome) const;

 private:
  Path path_;
  Path record_path_;
  nlohmann::json origin_;
  bool live_;
};

// What one input's results depend on, apart from the model and its resting faces.
nlohmann::json SettingsJson(const Run& run, size_t index);
// Each one's region, and its baseline by AU.
nlohmann::json RestingFacesJson(const std::vector<v1::RestingFace>& faces);

}  // namespace mien

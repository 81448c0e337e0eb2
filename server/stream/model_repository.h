#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "core/model/model.h"
#include "server/stream/metrics.h"

namespace mien {

// The bundles of one folder, by the stem of their file names. A stream holds its own handle, so a
// reload never changes its model. Any thread may look models up; one at a time may refresh.
class ModelRepository {
 public:
  // `place` is a folder or one bundle. Throws if it yields no model.
  ModelRepository(Path place, Metrics& metrics);

  // Reads the bundles that have changed, or all of them. One that is bad leaves the old one
  // serving.
  void Refresh(bool read_all = false);

  // An empty name means "default", or the only model. Throws NotFoundError.
  Model::Handle Find(const std::string& name) const;
  std::vector<Model::Handle> List() const;
  // About what the models take in memory.
  int64_t bytes() const { return bytes_; }

 private:
  // Inode, size and time of the last change.
  using Stamp = std::array<int64_t, 4>;

  std::map<Path, Stamp> Scan() const;

  Path place_;
  Metrics& metrics_;
  std::map<Path, Stamp> seen_;
  std::string last_failure_;
  std::atomic<int64_t> bytes_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, Model::Handle> models_;
};

}  // namespace mien

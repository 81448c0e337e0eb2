#pragma once

#include <atomic>

#include "server/service/queries.h"

namespace mien {

// gRPC's health service, which needs no token. The server as a whole, "", is serving until it shuts
// down; the analysis service, by its name, only while it has room too. The library's own would hold
// a message of any size from anyone.
class HealthService : public RawService {
 public:
  explicit HealthService(Queries& queries);

  // Tells those who watch.
  void Update(bool is_serving, bool has_room);

 private:
  Queries::Answer Answer(const std::string& bytes, bool watch) const;

  Queries& queries_;
  std::atomic<bool> is_serving_ = true;
  std::atomic<bool> has_room_ = true;
};

}  // namespace mien

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "server/stream/capacity.h"

namespace mien {

// What one input came to.
struct Tally {
  int frames = 0;
  int faces = 0;
  int dropped = 0;
  int errors = 0;
  double decode_seconds = 0;
  double analysis_seconds = 0;
};

// The server's Prometheus metrics. Any thread may use them.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void CountInput(const Tally& tally, double queue_seconds);
  // `status` is the name of a gRPC status code.
  void CountCall(std::string_view status);
  void CountModelLoad(bool loaded);
  // In Prometheus' text format.
  std::string Expose(const Capacity& capacity);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace mien

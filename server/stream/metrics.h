#pragma once

#include <memory>
#include <string>

#include "server/stream/ending.h"

namespace mien {

struct Room;
struct WorkDone;

// The server's Prometheus metrics. Any thread may use them.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void CountInput(const WorkDone& work, double queue_seconds);
  void CountCall(Ending::Code code);
  void CountModelLoad(bool loaded);
  void CountCredentialLoad(bool loaded);
  // In Prometheus' text format.
  std::string Expose(const Room& used, const Room& room);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace mien

#pragma once

#include <list>
#include <mutex>
#include <optional>

#include "server/service/raw_service.h"
#include "server/service/transit_meter.h"

namespace mien {

// The calls that send one small message and need no worker, such as health checks. Some need no
// token either, so they take nothing from the analysis calls' room: their number and size are
// capped instead. Any thread may use it.
class Queries {
 public:
  struct Answer {
    // Not sent if the ending is a failure.
    std::string message;
    // Nothing to keep the call open, and be asked again after each Refresh.
    std::optional<Ending> ending = Ending();
  };
  // May throw.
  using Answerer = std::function<Answer(const std::string& request)>;

  explicit Queries(TransitMeter& meter) : meter_(meter) {}

  RawReactor* Start(const Peer& peer, Answerer answer);
  // Sends the open calls their answers, where these have changed.
  void Refresh();

 private:
  class Reactor;

  TransitMeter& meter_;
  std::mutex mutex_;
  // The oldest first.
  std::list<std::shared_ptr<Reactor>> open_;
};

}  // namespace mien

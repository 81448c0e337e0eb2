#pragma once

#include <atomic>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "mien/v1/analysis.pb.h"
#include "server/stream/access.h"
#include "server/stream/capacity.h"
#include "server/stream/core_meter.h"
#include "server/stream/ending.h"
#include "server/stream/limits.h"
#include "server/stream/model_repository.h"
#include "server/stream/scheduler.h"

namespace mien {

class Call;

// The time between two ticks.
struct Interval {
  double seconds = 0;
  // The CPU time that an input takes outside the workers.
  double transport_seconds = 0;
};

// What all calls share, through whichever door they come. It must outlive them. Any thread may use
// it, but only one at a time may tick.
class Engine {
 public:
  Engine(const Path& model_place, const Limits& engine_limits, int worker_count,
         const AccessFiles& access_files = {});
  ~Engine();

  // A door asks this before it reads a message. A refusal has been counted and logged.
  std::optional<Caller> Authenticate(const Peer& peer);
  v1::ListModelsResponse ListModels() const;
  // Empty if it has room for another camera.
  std::string WhyNotReady() const { return capacity.WhyFull(); }
  // In Prometheus' text format.
  std::string ExposeMetrics();

  // Measures the load, and ends the calls that are evicted, revoked or idle. Due every 50 ms.
  void Tick() { Tick(std::exchange(since_tick_, {}).Seconds()); }
  void Tick(double seconds);
  // Refuses new calls, and ends the others once their accepted inputs are answered.
  void Drain();

  // For calls.
  uint64_t NextCallId() { return ++last_call_id_; }
  void Enter(std::shared_ptr<Call> call);
  void Leave(const Call& call);
  // Counts and logs it.
  void Record(const Ending& ending, uint64_t call);

  const Limits limits;
  const int workers;
  Metrics metrics;
  Access access;
  ModelRepository models;
  Capacity capacity;
  Scheduler scheduler;

 private:
  Room FindRoom() const;
  std::vector<std::shared_ptr<Call>> OpenCalls();
  double MeasureTransport(double process_seconds);

  CoreMeter core_meter_;
  std::atomic<uint64_t> last_call_id_ = 0;
  std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<Call>> calls_;
  Stopwatch since_tick_;
  double process_seconds_at_tick_ = 0;
  // As of the last measurement of the transport.
  Scheduler::Totals worked_;
  double process_seconds_ = 0;
  double transport_seconds_ = 0;
};

}  // namespace mien

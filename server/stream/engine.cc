#include "server/stream/engine.h"

#include <ctime>

#include "core/base/cgroup.h"
#include "core/base/parallel.h"
#include "core/session/messages.h"
#include "server/stream/call.h"
#include "server/stream/log.h"

namespace mien {

Engine::Engine(const Path& model_place, const Limits& engine_limits, int worker_count,
               const AccessFiles& access_files)
    : limits(engine_limits),
      workers(worker_count),
      access(access_files, metrics),
      models(model_place, metrics),
      capacity({}),
      scheduler(workers),
      core_meter_(std::min<double>(
          {1.0 * workers, 1.0 * AvailableCores(), CgroupCores().value_or(workers)})) {
  constexpr int64_t kLeastBytes = 32 << 20;
  const Room room = FindRoom();
  if (room.bytes < kLeastBytes) {
    throw UsageError("--max-memory must be at least {} MiB for these models and {} workers",
                     ((limits.memory_bytes - room.bytes + kLeastBytes) >> 20) + 1, workers);
  }
  capacity.Resize(room);
}

Engine::~Engine() { scheduler.Stop(); }

Room Engine::FindRoom() const {
  const int64_t bytes = limits.memory_bytes - IdleBytes(workers) - models.bytes();
  // More messages than the workers can soon get through would only wait.
  const int64_t message_bytes = std::max(bytes / 8, int64_t{5} * limits.message_bytes / 2);
  return {limits.streams, bytes, std::min(bytes / 2, message_bytes), core_meter_.cores()};
}

std::optional<Caller> Engine::Authenticate(const Peer& peer) {
  std::optional<Caller> caller = access.Identify(peer);
  if (!caller) Record(Ending::Unauthenticated(), NextCallId());
  return caller;
}

v1::ListModelsResponse Engine::ListModels() const {
  v1::ListModelsResponse response;
  for (const Model::Handle& model : models.List())
    *response.add_models() = ToMessage(Analyzer(model, {}));
  return response;
}

std::string Engine::ExposeMetrics() { return metrics.Expose(capacity.used(), capacity.room()); }

void Engine::Tick(double seconds) {
  const double process_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  core_meter_.Add(seconds,
                  process_seconds - std::exchange(process_seconds_at_tick_, process_seconds),
                  scheduler.IsLiveWorkQueueing());
  capacity.Resize(FindRoom());
  capacity.ShedOverload();
  const Interval interval{seconds, MeasureTransport(process_seconds)};
  for (const std::shared_ptr<Call>& call : OpenCalls()) call->Review(interval);
}

double Engine::MeasureTransport(double process_seconds) {
  constexpr int64_t kEnoughSteps = 100;
  // Past this it is somebody's large messages, or a flood of refused calls.
  constexpr double kMostSeconds = 0.0005;
  const Scheduler::Totals worked = scheduler.totals();
  const int64_t steps = worked.steps - worked_.steps;
  if (steps < kEnoughSteps) return transport_seconds_;
  const double outside_seconds =
      process_seconds - process_seconds_ - (worked.cpu_seconds - worked_.cpu_seconds);
  worked_ = worked;
  process_seconds_ = process_seconds;
  return transport_seconds_ =
             std::clamp(outside_seconds / static_cast<double>(steps), 0.0, kMostSeconds);
}

void Engine::Drain() {
  capacity.Close();
  for (const std::shared_ptr<Call>& call : OpenCalls()) call->Refuse(Ending::ShuttingDown());
}

std::vector<std::shared_ptr<Call>> Engine::OpenCalls() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Call>> calls;
  calls.reserve(calls_.size());
  for (const auto& [id, call] : calls_) calls.push_back(call);
  return calls;
}

void Engine::Enter(std::shared_ptr<Call> call) {
  const std::scoped_lock lock(mutex_);
  calls_[call->id()].swap(call);
}

void Engine::Leave(const Call& call) {
  const std::scoped_lock lock(mutex_);
  calls_.erase(call.id());
}

void Engine::Record(const Ending& ending, uint64_t call) {
  metrics.CountCall(ending.code);
  LogLevel level = ending.code <= Ending::kCancelled ? LogLevel::kInfo : LogLevel::kWarning;
  if (ending.code == Ending::kInternal) level = LogLevel::kError;
  Log(level,
      fmt::format("ended {}{}{}", ending.name(), ending.message.empty() ? "" : ": ",
                  ending.message),
      call);
}

}  // namespace mien

#pragma once

#include <atomic>

#include "core/base/error.h"
#include "server/stream/model_repository.h"
#include "server/stream/scheduler.h"

namespace mien {

// What all calls share. It must outlive them.
struct Engine {
  Engine(const Path& model_place, const Limits& engine_limits, int workers)
      : limits(engine_limits), capacity(limits), models(model_place, metrics), scheduler(workers) {}

  Limits limits;
  Metrics metrics;
  Capacity capacity;
  ModelRepository models;
  std::atomic<uint64_t> calls = 0;
  // Last, so that its workers stop before the rest goes.
  Scheduler scheduler;
};

// How a call ended.
struct Ending {
  // gRPC's numbers.
  enum Code : uint8_t {
    kOk = 0,
    kCancelled = 1,
    kInvalidArgument = 3,
    kDeadlineExceeded = 4,
    kNotFound = 5,
    kResourceExhausted = 8,
    kInternal = 13,
    kUnavailable = 14,
    kUnauthenticated = 16,
  };

  static Ending From(const std::exception& error);
  // Counts and logs it.
  void Record(Engine& engine, uint64_t call) const;

  Code code = kOk;
  std::string message;
};

}  // namespace mien

#pragma once

#include <cstddef>
#include <functional>

#include "core/base/files.h"

namespace mien {

// The cores that this process may use: its affinity mask, capped by its container's CPU quota.
int AvailableCores(const Path& cgroup_folder = "/sys/fs/cgroup");

// Calls job(0) to job(count - 1), started in that order, on up to `threads` threads. The first
// exception stops further jobs and is rethrown.
void ParallelFor(size_t count, int threads, const std::function<void(size_t)>& job);

// The CPU time that the calling thread has used.
double ThreadCpuSeconds();

}  // namespace mien

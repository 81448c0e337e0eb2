#pragma once

#include <cstdint>
#include <optional>

#include "core/base/files.h"

namespace mien {

// Where Linux says which control groups this process is in, and what they allow.
struct CgroupFiles {
  Path folder = "/sys/fs/cgroup";
  Path membership = "/proc/self/cgroup";
};

// The tightest limit of the process's own group and of those above it, if any has one.
std::optional<double> CgroupCores(const CgroupFiles& files = {});
std::optional<int64_t> CgroupMemoryBytes(const CgroupFiles& files = {});

}  // namespace mien

#include "server/stream/process_memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "core/base/cgroup.h"

namespace mien {

int64_t DefaultMemoryLimit(int workers) {
  const int64_t machine = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  const int64_t available = std::min(machine, CgroupMemoryBytes().value_or(machine));
  return std::min(available / 4 * 3, int64_t{workers} << 30);
}

int64_t ResidentBytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

MemoryReturner::MemoryReturner() {
#ifdef __GLIBC__
  // Left alone, both grow until each thread's heap keeps 64 MB. These still let a 4K frame be
  // reused without page faults.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
#endif
}

void MemoryReturner::Check(int64_t held_bytes, int64_t limit_bytes) {
  // Pages that are taken back and needed again cost time, so there is no hurry while there is room.
  constexpr int kChecksToWait = 20;
  constexpr int64_t kWorthReturning = 16 << 20;
  const int64_t resident = ResidentBytes();
  resident_bytes_ = std::min(resident_bytes_, resident);
  held_bytes_ = std::max(held_bytes_, held_bytes);
  const bool has_changed =
      resident - resident_bytes_ > kWorthReturning || held_bytes_ - held_bytes > kWorthReturning;
  const bool is_tight = resident > limit_bytes / 4 * 3;
  if (!has_changed || (!is_tight && ++quiet_checks_ < kChecksToWait)) return;
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  resident_bytes_ = ResidentBytes();
  held_bytes_ = held_bytes;
  quiet_checks_ = 0;
}

}  // namespace mien

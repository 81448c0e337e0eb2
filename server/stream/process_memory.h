#pragma once

#include <cstdint>

namespace mien {

// Three quarters of what the container or the machine has, and no more than the workers can use.
int64_t DefaultMemoryLimit(int workers);

// 0 where the system does not say.
int64_t ResidentBytes();

// Hands freed memory back to the system, which glibc's allocator would keep. One thread at a time.
class MemoryReturner {
 public:
  // Before other threads start.
  MemoryReturner();

  // Due now and then, with what the calls hold.
  void Check(int64_t held_bytes, int64_t limit_bytes);

 private:
  // The least since memory was last returned.
  int64_t resident_bytes_ = ResidentBytes();
  // The most since then.
  int64_t held_bytes_ = 0;
  int quiet_checks_ = 0;
};

}  // namespace mien

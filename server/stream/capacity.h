#pragma once

#include <mutex>

#include "server/stream/limits.h"

namespace mien {

// What the server has room for. Any thread may use it.
class Capacity {
 public:
  // One call's share. It only grows, so a stream that was let in stays in unless its frames grow.
  // Throws BusyError if there is no room now, and LimitError if there never will be.
  class Lease {
   public:
    explicit Lease(Capacity& capacity);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    void HoldFrame(int64_t pixels) { Grow(frame_pixels_, pixels); }
    void HoldMessage(int64_t bytes) { Grow(message_bytes_, bytes); }

   private:
    void Grow(int64_t& part, int64_t size);

    Capacity& capacity_;
    int64_t frame_pixels_ = 0;
    int64_t message_bytes_ = 0;
  };

  explicit Capacity(const Limits& limits) : limits_(limits) {}

  // Refuses every later lease.
  void Close();
  int streams() const;
  int64_t pixels() const;

 private:
  Limits limits_;
  mutable std::mutex mutex_;
  bool closed_ = false;
  int streams_ = 0;
  int64_t pixels_ = 0;
};

inline constexpr const char* kShuttingDown = "the server is shutting down; connect again";

}  // namespace mien

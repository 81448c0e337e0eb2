#include "server/stream/capacity.h"

#include "core/base/error.h"

namespace mien {

Capacity::Lease::Lease(Capacity& capacity) : capacity_(capacity) {
  const std::scoped_lock lock(capacity.mutex_);
  if (capacity.closed_) throw BusyError("{}", kShuttingDown);
  if (capacity.streams_ >= capacity.limits_.streams) {
    throw BusyError("the server is full, with {} streams", capacity.streams_);
  }
  ++capacity.streams_;
}

Capacity::Lease::~Lease() {
  const std::scoped_lock lock(capacity_.mutex_);
  --capacity_.streams_;
  capacity_.pixels_ -= frame_pixels_ + message_bytes_;
}

void Capacity::Lease::Grow(int64_t& part, int64_t size) {
  const std::scoped_lock lock(capacity_.mutex_);
  const int64_t more = size - part;
  if (more <= 0) return;
  const int64_t total = capacity_.limits_.total_pixels;
  if (frame_pixels_ + message_bytes_ + more > total) {
    throw LimitError("the input needs more than the server's whole memory of {} pixels", total);
  }
  if (capacity_.pixels_ + more > total) {
    throw BusyError("the server is full, with {} of {} pixels in use", capacity_.pixels_, total);
  }
  capacity_.pixels_ += more;
  part = size;
}

void Capacity::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
}

int Capacity::streams() const {
  const std::scoped_lock lock(mutex_);
  return streams_;
}

int64_t Capacity::pixels() const {
  const std::scoped_lock lock(mutex_);
  return pixels_;
}

}  // namespace mien

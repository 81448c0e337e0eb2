#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "server/stream/caller.h"

namespace mien {

// What a server has to share out.
struct Room {
  int64_t calls = 0;
  int64_t bytes = 0;
  // The part of `bytes` that messages may take, in transit or waiting.
  int64_t message_bytes = 0;
  double cores = 0;
};

// Who holds how much of the room. A client may have all that nobody else wants. When something has
// run out, a request is met by evicting a call of whoever holds most, if that leaves them with more
// than the one who asks; otherwise it is refused. Any thread may use it.
class Capacity {
 public:
  enum Resource : uint8_t { kCalls, kBytes, kMessageBytes, kMicrocores, kResourceCount };
  using Amounts = std::array<int64_t, kResourceCount>;

  // A call's state, and what the transport may buffer for it before it is read.
  static constexpr int64_t kCallBytes = 3 << 19;

  // One call's part. Its methods throw BusyError if there is no room now, and LimitError if there
  // never will be. Asking for less never fails.
  class Lease {
   public:
    // The caller must outlive it.
    Lease(Capacity& capacity, const Caller& caller) : capacity_(capacity), caller_(caller) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    // NOLINTNEXTLINE(bugprone-exception-escape): Release holds nothing more, so Hold cannot refuse.
    ~Lease() { Release(); }

    void Open();
    // Later requests are then ignored.
    void Release();
    // For the decoder and the analysis.
    void HoldWork(int64_t bytes);
    void HoldMessages(int64_t bytes);
    // Makes it a live stream, at a guess of its load until that has been measured.
    void GoLive();
    void NoteLoad(double cores);
    // Of two calls that hold the same, the one that was longer unused is evicted.
    void NoteUse() { last_use_ = ++capacity_.uses_; }

    // Its room is promised to another, and the call must end.
    bool IsEvicted() const;

   private:
    friend class Capacity;

    void Hold(const Amounts& wanted);

    Capacity& capacity_;
    const Caller& caller_;
    Amounts held_{};
    std::list<Lease*>::iterator place_;
    bool is_measured_ = false;
    std::atomic<uint64_t> last_use_ = 0;
    bool evicted_ = false;
  };

  explicit Capacity(const Room& room) : room_(room) {}

  void Resize(const Room& room);
  // Refuses every later lease.
  void Close();
  // Evicts live streams, the newest first, while those measured need more than the cores can give.
  void ShedOverload();

  // Why a further camera would be refused, or empty.
  std::string WhyFull() const;
  Room room() const;
  Room used() const;

 private:
  int64_t Total(Resource resource) const;
  int64_t Ceiling(Resource resource, const Lease& asker, int64_t wanted) const;
  int64_t Leaving(Resource resource) const;
  int64_t GuessLoad() const;
  int64_t MeasuredLoad() const;
  void MakeRoom(Resource resource, const Lease& asker, int64_t wanted);
  Lease* FindVictim(Resource resource, const Lease& asker, int64_t more) const;
  Lease* FindHog(Resource resource, const Lease& asker, int64_t wanted) const;
  void RememberSize(const Lease& lease);
  std::string DescribeFull(Resource resource) const;

  mutable std::mutex mutex_;
  Room room_;
  Amounts used_{};
  // The oldest first.
  std::list<Lease*> leases_;
  // In bytes, by machine, since memory was last plentiful.
  std::map<std::string, int64_t> largest_calls_;
  bool closed_ = false;
  std::atomic<uint64_t> uses_ = 0;
};

}  // namespace mien

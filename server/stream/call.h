#pragma once

#include "core/base/stopwatch.h"
#include "mien/session.h"
#include "server/stream/engine.h"
#include "server/stream/wire.h"

namespace mien {

// What Stream and ImageCall have in common: a place in the engine, a lease and a Session. Any
// thread may call it, and no call blocks.
class Call : public Task, public std::enable_shared_from_this<Call> {
 public:
  // The message that is being read takes at least this much. False if that ends the call, because
  // the message is too large or there is no room.
  bool Expect(int64_t bytes) { return !CutIfTooLarge(bytes) && ExpectAbout(bytes); }
  // The same for an estimate, which is not held against the limit on a message's size.
  virtual bool ExpectAbout(int64_t bytes) = 0;
  // True if it did.
  bool CutIfTooLarge(int64_t message_bytes);
  // Takes no more inputs, and ends for this reason once those accepted are answered.
  virtual void Refuse(Ending ending) = 0;
  virtual void OnCancelled() = 0;

  // Ends the call if it was evicted, its token is revoked or it is idle.
  void Review(const Interval& interval);

 protected:
  Call(Engine& engine, Caller caller);

  // Throws if there is no room.
  void Open();
  // Counts and logs the ending.
  void Leave(const Ending& ending);
  // Ends the call without answering what waits.
  virtual void Cut(Ending ending) = 0;
  virtual void Watch(const Interval& interval) = 0;
  // Throws LimitError.
  void CheckMessageSize(int64_t bytes) const;
  Ending IdleEnding() const;

  // The rest is for one thread at a time, which is the worker's while it runs a step.
  template <typename Message>
  Message Take(Incoming<Message>& incoming) {
    HoldWork(frame_bytes_, std::max(copy_bytes_, kMessageCopies * incoming.bytes));
    return std::exchange(incoming.take, {})();
  }
  Session& StartSession(const v1::StreamConfig& config, v1::StreamInfo& info);
  // Gives back what the frames so far needed. Otherwise it is kept for the next.
  void ReleaseFrames() { HoldWork(0, 0); }
  void ReleaseAll();

  Engine& engine_;
  Capacity::Lease lease_;
  std::unique_ptr<Session> session_;

 private:
  // Protobuf grows a large field by doubling, and FFmpeg keeps two copies of a packet.
  static constexpr int64_t kMessageCopies = 2;

  void HoldWork(int64_t frame_bytes, int64_t copy_bytes);

  int64_t config_bytes_ = 0;
  // The most that any one frame and message has needed.
  int64_t frame_bytes_ = 0;
  int64_t copy_bytes_ = 0;
};

}  // namespace mien

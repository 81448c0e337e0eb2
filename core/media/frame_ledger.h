#pragma once

#include <deque>

#include "core/media/packet.h"

namespace mien {

// Gives the frames that leave a decoder their numbers and times, and notices those that never do.
class FrameLedger {
 public:
  struct Entry {
    // From 1. Frames that were left out or lost have their numbers too.
    uint64_t number = 0;
    // From the first frame, and later than the frame before.
    int64_t timestamp_us = 0;
  };

  // As a decoder describes a frame.
  struct Arrival {
    // Of its packet.
    std::optional<int64_t> pts;
    // The best guess at when it is shown.
    std::optional<int64_t> time;
    int64_t duration = 0;
    bool interlaced = false;
  };

  explicit FrameLedger(const VideoFormat& format);

  void NoteSent(const Packet& packet);
  void NoteDamage() { damaged_ = true; }
  // The decoder has given all that it held. It starts afresh after `frames_left_out` more.
  void NoteDrained(uint64_t frames_left_out);
  Entry Enter(const Arrival& frame);
  // Whether a packet has turned out to give no frame and no error, since the last call.
  bool TakeSilentLoss();

 private:
  void CountLostBefore(const Arrival& frame);
  void Skip(uint64_t frames);
  int64_t TimestampOf(const Arrival& frame);

  Fraction time_base_;
  // H.264 holds back its first frames until a refresh in stripes has covered the picture.
  bool may_start_late_;
  // Each packet must give a frame with its own pts.
  bool one_for_one_;
  bool interlaced_ = false;
  bool damaged_ = false;
  bool silent_loss_ = false;
  // Times of the packets that have given no frame yet, in the order sent.
  std::deque<int64_t> awaited_;
  // Of the key frame at which decoding began. What is shown before it cannot be decoded.
  std::optional<int64_t> entry_time_;
  uint64_t frames_ = 0;
  // After damage, a frame that was given up may come late after all.
  uint64_t presumed_lost_ = 0;
  uint64_t counted_twice_ = 0;
  std::optional<double> origin_;
  std::optional<double> last_;
  double expected_ = 0;
  bool has_advanced_ = false;
};

}  // namespace mien

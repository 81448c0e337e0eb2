#pragma once

#include <map>
#include <vector>

#include "core/demux/byte_source.h"
#include "core/media/packet.h"

namespace mien {

// Notices where a recording has lost packets. After a loss, decoding goes on at the next key frame,
// with the frames between counted as left out, or ends if the later frames' times cannot be known.
class DamageWatch {
 public:
  enum class Verdict : uint8_t { kKeep, kDrop, kStop };

  // Make it before any packet is read. Both must outlive it. `complained`: FFmpeg logged an error
  // while it opened the container, before the first frames.
  DamageWatch(AVFormatContext& container, ByteSource& bytes, bool complained);
  void Follow(AVStream& video);

  // False where the demuxer makes times up by counting packets.
  bool has_times() const { return has_times_; }

  void NoteLoggedError(const void* context);
  void NoteOtherPacket(const AVPacket& read);
  // Sets the packet's time, `frames_left_out` and `discard` right.
  Verdict Judge(const AVPacket& read, Packet& packet);
  // Throws if there was damage, or if the recording ends early.
  void CheckEnd(bool stopped);
  void CheckBefore(double seconds) const;

 private:
  bool FollowsLoss(const AVPacket& read, Packet& packet);
  bool FollowsBreak(int64_t end);
  bool FollowsBadSeam(const AVPacket& read, bool after_gap);
  bool FollowsLossByIndex(const AVPacket& read, Packet& packet);
  void NoteShown(int64_t time, Packet& packet);
  void Resume(int64_t time, Packet& packet);
  void CheckLength() const;
  double SecondsSoFar() const;

  AVFormatContext& container_;
  ByteSource& bytes_;
  AVStream* video_ = nullptr;
  bool has_times_;
  double frame_ticks_ = 0;
  // Of each stream of an AVI: where the last packet is that its index lists.
  std::vector<int64_t> indexed_to_;
  int64_t index_shift_ = 0;

  // Places in bytes. Those up to `checked_to_` have been acted on.
  std::set<int64_t> logged_breaks_;
  int64_t checked_to_ = -1;
  int64_t seams_checked_to_ = -1;
  int64_t last_place_ = -1;
  int64_t last_shown_place_ = -1;
  int64_t last_end_ = 0;
  std::map<int, int64_t> other_video_starts_;

  std::optional<int64_t> first_time_;
  int64_t latest_time_ = 0;
  // How far joints have set the time back.
  double ticks_before_ = 0;
  std::optional<int64_t> last_dts_;
  // The last key frame, and the packets since that are shown no earlier.
  int64_t key_time_ = 0;
  int64_t shown_since_key_ = 0;
  bool resumed_at_key_ = false;
  bool awaits_key_ = false;
  int64_t dropped_ = 0;
  int64_t empty_packets_ = 0;
  std::optional<double> damage_seconds_;
};

}  // namespace mien

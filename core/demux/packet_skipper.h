#pragma once

#include <deque>
#include <exception>

#include "core/demux/demuxer.h"

namespace mien {

// A file's packets, without most of those that no frame from `start_us` on needs. The first group
// of pictures stays, since times count from it. The rest are counted and not sought past, since no
// container's index says how many frames come before a time. Where a packet need not be one frame,
// or a key frame cannot be decoded alone, nothing is left out.
class PacketSkipper {
 public:
  // The demuxer must outlive the skipper.
  PacketSkipper(Demuxer& demuxer, int64_t start_us);

  // As Demuxer::Next.
  std::optional<Packet> Next();

 private:
  struct HeldPacket {
    Packet packet;
    std::string data;
    std::string extra_data;
    std::string palette;
  };

  // False once packets must be decoded again, whatever follows.
  bool NoteTime(const Packet& packet);
  void Hold(const Packet& packet);
  // Reads on to the start, and holds the packets from the last key frame before it.
  void Skip();
  void StartAtHeldKey(uint64_t left_out);

  Demuxer& demuxer_;
  int64_t start_us_;
  bool may_skip_;
  bool has_key_ = false;
  bool has_frame_ = false;
  int64_t earliest_pts_ = INT64_MAX;
  int64_t latest_pts_ = INT64_MIN;
  std::deque<HeldPacket> held_;
  HeldPacket given_;
  // Thrown after the held packets.
  std::exception_ptr failure_;
};

}  // namespace mien

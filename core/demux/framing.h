#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace mien {

// What a container's own framing says about a recording. Places are in bytes from its start.
struct FramingReport {
  // Where a header should be, and is not. Nothing after it is checked.
  std::optional<int64_t> broken_at;
  // Where MPEG-TS's count of packets skips just before a frame: a joint, or a loss.
  std::set<int64_t> seams;
  // Where a second file begins, which FFmpeg may pass over.
  std::optional<int64_t> second_file_at;
  // The recording is at least this long.
  int64_t stated_size = 0;
  // The mark that ends this kind of file has not come yet.
  bool awaits_ending = false;
};

class FramingRule;

// Follows a container's chain of headers, each of which says where the next is. FFmpeg's demuxers
// search on past a hole and take a cut for the end, mostly without a word; this shows both. It
// knows MPEG-TS and -PS, AVI, Matroska, MP4, FLV, Ogg, ASF, MXF and IVF, and leaves others alone.
class FramingCheck {
 public:
  FramingCheck();
  ~FramingCheck();

  // The next byte that it needs, if any.
  std::optional<int64_t> wanted() const;
  // Any part of the recording, in any order. What does not hold `wanted()` is ignored.
  void Feed(int64_t offset, std::string_view bytes);
  // MPEG-TS has no signature, only a rhythm that raw pixels may have by chance.
  void RuleOutTransportStream();
  // After the last byte was fed.
  void Finish(int64_t size);

  const FramingReport& report() const { return report_; }

 private:
  void Walk(bool at_end);

  std::unique_ptr<FramingRule> rule_;
  bool may_be_transport_stream_ = true;
  bool done_ = false;
  // Of the next header, whose first bytes may be held.
  int64_t place_ = 0;
  std::string held_;
  FramingReport report_;
};

}  // namespace mien

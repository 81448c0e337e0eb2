#pragma once

#include "core/demux/framing.h"

namespace mien {

// How one kind of container chains its headers.
class FramingRule {
 public:
  static constexpr int64_t kBroken = 0;
  // The rest cannot be checked, or need not be.
  static constexpr int64_t kEnough = -1;
  // Enough to tell any two kinds apart.
  static constexpr size_t kSignatureBytes = 1024;

  // Nothing for a kind that has no rule.
  static std::unique_ptr<FramingRule> For(std::string_view start);

  virtual ~FramingRule() = default;
  virtual bool is_transport_stream() const { return false; }
  virtual size_t header_bytes() const = 0;
  // The distance from the header at `place` to the next one, or one of the two values above.
  virtual int64_t Step(const uint8_t* header, int64_t place, FramingReport& report) = 0;
};

}  // namespace mien

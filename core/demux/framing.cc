#include "core/demux/framing.h"

#include <algorithm>
#include <utility>

#include "core/demux/framing_rules.h"

namespace mien {

FramingCheck::FramingCheck() = default;
FramingCheck::~FramingCheck() = default;

std::optional<int64_t> FramingCheck::wanted() const {
  return done_ ? std::nullopt : std::optional(place_ + std::ssize(held_));
}

void FramingCheck::Feed(int64_t offset, std::string_view bytes) {
  const std::optional<int64_t> from = wanted();
  if (!from || *from < offset || *from >= offset + std::ssize(bytes)) return;
  held_ += bytes.substr(*from - offset);
  Walk(false);
}

void FramingCheck::RuleOutTransportStream() {
  may_be_transport_stream_ = false;
  if (!rule_ || !rule_->is_transport_stream()) return;
  done_ = true;
  report_ = {};
}

void FramingCheck::Finish(int64_t size) {
  if (wanted() == size) Walk(true);
  if (!done_ && place_ > size) report_.stated_size = std::max(report_.stated_size, place_);
  // A walk that fell behind has not seen the end.
  if (!done_ && place_ < size) report_.awaits_ending = false;
  done_ = true;
}

void FramingCheck::Walk(bool at_end) {
  const int64_t real_bytes = std::ssize(held_);
  if (!rule_) {
    if (!at_end && held_.size() < FramingRule::kSignatureBytes) return;
    rule_ = FramingRule::For(held_);
    done_ = !rule_ || (rule_->is_transport_stream() && !may_be_transport_stream_);
    if (done_) return;
  }
  if (at_end) held_.append(rule_->header_bytes(), '\0');
  int64_t at = 0;
  while (at < real_bytes && at + rule_->header_bytes() <= held_.size()) {
    const int64_t step =
        rule_->Step(reinterpret_cast<const uint8_t*>(&held_[at]), place_ + at, report_);
    if (step == FramingRule::kBroken) report_.broken_at = report_.broken_at.value_or(place_ + at);
    done_ = step <= 0;
    if (done_) break;
    at += step;
  }
  held_.resize(real_bytes);
  held_.erase(0, std::min(at, real_bytes));
  place_ += at;
}

}  // namespace mien

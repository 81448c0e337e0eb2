#include "core/face/appearance.h"

#include <algorithm>
#include <numeric>

#include "core/base/log_odds.h"

namespace mien {
namespace {

float Cosine(const Look& a, const Look& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F);
}

}  // namespace

Appearance::View::View(const FaceFit& fit, int64_t seen_us)
    : time_us(seen_us),
      pose_deg(fit.yaw_deg, fit.pitch_deg),
      lid_gap(fit.lid_gap),
      covered(fit.hidden[kEyes] || fit.hidden[kMouth]),
      look(fit.look),
      expression(fit.unit_scores) {
  std::ranges::transform(expression, expression.begin(), ToProbability);
}

float Appearance::View::Resemblance(const View& other, const Rules& rules) const {
  // Each of these changes a look, and none counts until it is beyond what two sitters differ by.
  const float turn = static_cast<float>(cv::norm(pose_deg - other.pose_deg)) / rules.same_pose_deg;
  const float blink = std::abs(lid_gap - other.lid_gap) / rules.same_lids;
  const float expressed =
      std::transform_reduce(expression.begin(), expression.end(), other.expression.begin(), 0.0F,
                            std::plus(), [](float a, float b) { return (a - b) * (a - b); });
  const float excuse =
      std::max({turn - 1, blink - 1, std::sqrt(expressed) / rules.same_expression - 1,
                covered || other.covered ? 1.0F : 0.0F});
  return Cosine(look, other.look) + rules.excused_change * std::min(excuse, 1.0F);
}

float Appearance::ResemblanceTo(const FaceFit& fit, const Rules& rules) const {
  const View now(fit, 0);
  float best = -1;
  for (const View& view : views_) best = std::max(best, view.Resemblance(now, rules));
  return best;
}

bool Appearance::HasFaded(const FaceFit& fit, int64_t time_us, const Rules& rules) {
  const View now(fit, time_us);
  const int64_t old_us = time_us - std::llround(rules.fade_seconds * 1e6);
  const std::span old(views_.begin(), std::ranges::upper_bound(views_, old_us, {}, &View::time_us));
  float best = -1;
  for (const View& view : old) best = std::max(best, view.Resemblance(now, rules));
  const auto has_its_pose = [&](const View& view) {
    return cv::norm(view.pose_deg - now.pose_deg) < 2 * rules.same_pose_deg;
  };
  if (now.covered || best > rules.same_after_fade || std::ranges::none_of(old, has_its_pose)) {
    familiar_us_ = time_us;
    return false;
  }
  if (time_us - familiar_us_ < std::llround(rules.unfamiliar_seconds * 1e6)) return false;
  views_.erase(views_.begin() + std::ssize(old), views_.end());
  last_is_new_ = true;
  return true;
}

void Appearance::Learn(const FaceFit& fit, int64_t time_us, const Rules& rules) {
  constexpr size_t kMostViews = 48;
  if (!last_is_new_) views_.pop_back();
  if (views_.size() == kMostViews) views_.erase(views_.begin());
  last_is_new_ = std::ranges::none_of(
      views_, [&](const View& view) { return Cosine(view.look, fit.look) > rules.same_look; });
  views_.emplace_back(fit, time_us);
  // With something in front of it, it could be anyone's.
  last_is_new_ = last_is_new_ && !views_.back().covered;
}

}  // namespace mien

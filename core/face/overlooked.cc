#include "core/face/overlooked.h"

#include <opencv2/imgproc.hpp>

#include "core/face/tracker.h"

namespace mien {
namespace {

// A hint must not be wrong, so only the detector's sure finds count.
std::optional<FaceFit> FindClearFace(const FaceModel& model, const cv::Mat1b& image, float from,
                                     float to) {
  std::vector<Detection> found;
  float face = from;
  while (face < to) {
    model.detector.Scan(image, {{}, cv::Size2f(image.size())}, face, 0.55F, found);
    face *= model.detector.size_step;
  }
  for (const Detection& candidate : MergeDetections(std::move(found))) {
    if (std::optional<FaceFit> fit = ConfirmFace(model, image, candidate)) return fit;
  }
  return std::nullopt;
}

}  // namespace

float FindSmallerFace(const FaceModel& model, const cv::Mat1b& image, float least_face) {
  constexpr float kSmallestAllowed = 20;
  const float from = std::max({std::min(least_face, LeastFacePixels(image.size(), 0)) / 2,
                               kSmallestAllowed, LeastSearchableFace(image.size())});
  const std::optional<FaceFit> fit = FindClearFace(model, image, from, least_face);
  return fit && fit->width() < least_face ? std::max(fit->width(), kSmallestAllowed) : 0;
}

int FindTurnedFace(const FaceModel& model, const cv::Mat1b& image, float least_face) {
  // Whoever films sideways is seldom far away, so half the detail will do.
  const float shrink = std::min(1.0F, 20 / least_face);
  cv::Mat1b turned;
  if (shrink * static_cast<float>(std::min(image.cols, image.rows)) < 20) return 0;
  cv::resize(image, turned, {}, shrink, shrink, cv::INTER_AREA);
  int best_turn = 0;
  float best_log_odds = 0;
  for (const int degrees : {90, 180, 270}) {
    cv::rotate(cv::Mat1b(turned.clone()), turned, cv::ROTATE_90_CLOCKWISE);
    const auto side = static_cast<float>(std::min(turned.cols, turned.rows));
    const std::optional<FaceFit> fit =
        FindClearFace(model, turned, std::min(32.0F, side / 2), side);
    if (fit && std::abs(fit->roll_deg) < 45 && fit->log_odds > best_log_odds) {
      best_turn = degrees;
      best_log_odds = fit->log_odds;
    }
  }
  return best_turn;
}

}  // namespace mien

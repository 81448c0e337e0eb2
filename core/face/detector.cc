#include "core/face/detector.h"

#include <algorithm>

#include "core/features/warp.h"

namespace mien {
namespace {

// dlib's box for a window, which the landmark model was trained to start from: between the centres
// of its corner cells, and a cell further out where it hangs over the picture's top or left.
cv::Rect BoxOfWindow(cv::Point window) {
  const auto centre = [](int cell) {
    const int pixel = HogImage::kCellPixels * (cell + 1 - HogImage::kWindowLead) + 1;
    return pixel + (pixel < 0 ? -1 : 1) * HogImage::kCellPixels / 2;
  };
  const int side = centre(window.x + HogImage::kWindow - 1) - centre(window.x) + 1;
  return {centre(window.x), centre(window.y), side, side};
}

}  // namespace

FaceDetector::FaceDetector(std::string serialized)
    : serialized_(std::move(serialized)), filters_(ReadDlibFilters(serialized_)) {}

void FaceDetector::Scan(const cv::Mat1b& image, cv::Rect2f centres, float face_pixels,
                        std::vector<Detection>& found, float least_score) const {
  // The smallest face that the 80-pixel window finds reliably, and the reach of that window.
  constexpr float kFacePixels = 60;
  constexpr float kReach = 48;
  const float step = face_pixels / kFacePixels;
  const cv::Point2f reach(kReach * step, kReach * step);
  const cv::Rect part = cv::Rect(cv::Point(centres.tl() - reach), cv::Point(centres.br() + reach)) &
                        cv::Rect({}, image.size());
  const cv::Size size(cv::Size2f(part.size()) / step);
  if (static_cast<float>(std::min(size.width, size.height)) < kReach) return;

  const cv::Point2f origin = cv::Point2f(part.tl()) + cv::Point2f(step - 1, step - 1) / 2;
  cv::Mat1b scaled = image(part);
  if (size != part.size()) {
    scaled = cv::Mat1b(size);
    Warp(image, {step, 0, origin.x, 0, step, origin.y}, scaled);
  }
  const HogImage hog(scaled);
  for (const auto& [filter, threshold] : filters_) {
    const cv::Mat1f responses = filter.Apply(hog);
    for (int y = 0; y < responses.rows; ++y) {
      for (int x = 0; x < responses.cols; ++x) {
        const float score = responses(y, x) - threshold;
        if (!(score >= least_score)) continue;
        const cv::Rect2f box = BoxOfWindow({x, y});
        found.push_back({{origin + box.tl() * step, box.size() * step}, score});
      }
    }
  }
}

std::vector<Detection> SuppressOverlaps(std::vector<Detection> detections) {
  std::ranges::stable_sort(detections, std::greater(), &Detection::score);
  std::vector<Detection> kept;
  for (const Detection& detection : detections) {
    const auto overlaps = [&](const Detection& better) {
      // By the larger area: an open mouth may outscore its own face, and must not hide it.
      return (better.box & detection.box).area() >
             0.3F * std::max(better.box.area(), detection.box.area());
    };
    if (std::ranges::none_of(kept, overlaps)) kept.push_back(detection);
  }
  std::ranges::stable_sort(kept, std::greater(), [](const Detection& d) { return d.box.width; });
  return kept;
}

}  // namespace mien

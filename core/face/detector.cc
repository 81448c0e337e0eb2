#include "core/face/detector.h"

#include <dlib/image_processing/object_detector.h>
#include <dlib/image_processing/scan_fhog_pyramid.h>
#include <dlib/opencv/cv_image.h>

#include <algorithm>
#include <sstream>

#include "core/base/error.h"
#include "core/features/warp.h"

namespace mien {

using HogScanner = dlib::scan_fhog_pyramid<dlib::pyramid_down<6>>;

struct FaceDetector::Filters {
  HogScanner configuration;
  std::vector<std::pair<HogScanner::fhog_filterbank, double>> with_thresholds;
};

FaceDetector::FaceDetector(std::string serialized) : serialized_(std::move(serialized)) {
  dlib::object_detector<HogScanner> detector;
  try {
    std::istringstream stream(serialized_);
    deserialize(detector, stream);
  } catch (const std::exception&) {
    throw Error("the face detector is damaged");
  }
  auto filters = std::make_shared<Filters>();
  filters->configuration.copy_configuration(detector.get_scanner());
  filters->configuration.set_max_pyramid_levels(1);
  for (size_t i = 0; i < detector.num_detectors(); ++i) {
    const auto& weights = detector.get_processed_w(i);
    filters->with_thresholds.emplace_back(weights.get_detect_argument(),
                                          weights.w(detector.get_scanner().get_num_dimensions()));
  }
  filters_ = std::move(filters);
}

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
  HogScanner scanner;
  scanner.copy_configuration(filters_->configuration);
  scanner.load(dlib::cv_image<uint8_t>(scaled));
  std::vector<std::pair<double, dlib::rectangle>> hits;
  for (const auto& [filter, threshold] : filters_->with_thresholds) {
    scanner.detect(filter, hits, threshold + least_score);
    for (const auto& [score, box] : hits) {
      const cv::Point2f corner(static_cast<float>(box.left()), static_cast<float>(box.top()));
      const float side = static_cast<float>(box.width()) * step;
      found.push_back({{origin + corner * step, cv::Size2f(side, side)},
                       static_cast<float>(score - threshold)});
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

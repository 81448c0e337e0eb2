#include "core/face/detector.h"

#include <opencv2/core.hpp>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/give_way.h"
#include "core/base/log_odds.h"
#include "core/features/warp.h"

namespace mien {
namespace {

enum DetectorOutput : uint8_t { kScore, kAcross, kDown, kLogWidth, kRoll };

// Bounds a scan's memory, and keeps it in the cache.
constexpr int kTileCells = 48;
// The cells round a tile only give the others their surroundings.
constexpr int kMarginCells = 2;

cv::Rect Widened(const cv::Rect& cells, int by) {
  return {cells.tl() - cv::Point(by, by), cells.br() + cv::Point(by, by)};
}

// Cells are `cell` pixels apart, on one grid, so that a place scores the same whatever else is
// scanned with it.
cv::Rect CellsOver(const cv::Rect2f& pixels, float cell) {
  return {cv::Point(cvFloor(pixels.x / cell), cvFloor(pixels.y / cell)),
          cv::Point(cvCeil(pixels.br().x / cell), cvCeil(pixels.br().y / cell))};
}

void ScanTile(const FaceDetector& detector, const cv::Mat1b& image, cv::Rect tile, float cell,
              float least_log_odds, std::vector<Detection>& found) {
  const Network& network = detector.network;
  const float scale = cell / static_cast<float>(network.stride());
  const auto centre_of = [cell](cv::Point2f place) {
    return cell * (place + cv::Point2f(0.5F, 0.5F));
  };
  // Beyond the picture there is little to see.
  const cv::Rect seen =
      (Widened(tile, kMarginCells) & Widened(CellsOver({{}, cv::Size2f(image.size())}, cell), 1)) |
      tile;
  const cv::Point2f corner =
      centre_of(seen.tl()) - scale * network.first_centre() * cv::Point2f(1, 1);
  cv::Mat1b view(seen.size() * network.stride() + cv::Size(2, 2));
  Warp(image, {scale, 0, corner.x, 0, scale, corner.y}, view);
  cv::LUT(view, detector.tones, view);
  const Network::Result result = network.Run(view);
  for (int y = tile.y; y < tile.br().y; ++y) {
    for (int x = tile.x; x < tile.br().x; ++x) {
      const std::span<const float> out = result.Outputs(x - seen.x, y - seen.y);
      if (!(out[kScore] > least_log_odds)) continue;
      const auto bounded = [&](DetectorOutput which) { return std::clamp(out[which], -3.F, 3.F); };
      const float width = scale * detector.least_face * std::exp(bounded(kLogWidth));
      const cv::Point2f in_cells =
          cv::Point2f(cv::Point(x, y)) + cv::Point2f(bounded(kAcross), bounded(kDown));
      found.push_back({{std::polar(width, bounded(kRoll)), centre_of(in_cells)}, out[kScore]});
    }
  }
}

}  // namespace

cv::Rect2f Detection::Box() const {
  const float width = std::abs(image_from_face.factor);
  return {image_from_face.shift - cv::Point2f(width, width) / 2, cv::Size2f(width, width)};
}

void FaceDetector::Validate() const {
  const auto has_its_cells = [&](int cells) {
    const int pixels = cells * network.stride() + 2;
    return network.CellsFor({pixels, pixels}) == cv::Size(cells, cells);
  };
  if (tones.size() != 256 || least_face < 8 || least_face > 32 || size_step < 1.1F ||
      network.stride() < 4 || network.stride() > 16 || !has_its_cells(1) ||
      !has_its_cells(kTileCells)) {
    throw Error("the parts of the detector do not fit together");
  }
}

void FaceDetector::Scan(const cv::Mat1b& image, cv::Rect2f centres, float face_pixels,
                        float least_score, std::vector<Detection>& found) const {
  const float cell = face_pixels / least_face * static_cast<float>(network.stride());
  const cv::Rect cells = CellsOver(centres, cell);
  for (int y = cells.y; y < cells.br().y; y += kTileCells) {
    for (int x = cells.x; x < cells.br().x; x += kTileCells) {
      GiveWay();
      ScanTile(*this, image, cv::Rect(x, y, kTileCells, kTileCells) & cells, cell,
               ToLogOdds(least_score), found);
    }
  }
}

std::vector<Detection> MergeDetections(std::vector<Detection> detections) {
  std::ranges::stable_sort(detections, std::greater(), &Detection::log_odds);
  std::vector<Detection> faces;
  while (!detections.empty()) {
    const Detection best = detections.front();
    Similarity sum{.factor = 0};
    float total = 0;
    std::erase_if(detections, [&](const Detection& other) {
      const cv::Rect2f a = best.Box();
      const cv::Rect2f b = other.Box();
      // A face also raises weaker answers from the next size, and from its own parts.
      if ((a & b).area() < 0.5F * std::max(a.area(), b.area()))
        return (a & b).area() > 0.6F * std::min(a.area(), b.area());
      const float weight = std::exp(other.log_odds - best.log_odds);
      sum.factor += weight * other.image_from_face.factor;
      sum.shift += weight * other.image_from_face.shift;
      total += weight;
      return true;
    });
    if (!(total > 0)) break;
    faces.push_back({{sum.factor / total, sum.shift / total}, best.log_odds});
  }
  std::ranges::stable_sort(faces, std::greater(),
                           [](const Detection& face) { return face.Box().width; });
  return faces;
}

}  // namespace mien

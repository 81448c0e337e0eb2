#include "core/face/face_search.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/features/warp.h"

namespace mien {
namespace {

constexpr int kTicksInRound = 4;
// A cell that was never scanned, or lay under a known face. It differs from every grey.
constexpr int16_t kNeverScanned = -1000;

}  // namespace

float LeastSearchableFace(cv::Size picture) {
  constexpr float kMostFacesInPicture = 10'000;
  return std::sqrt(static_cast<float>(picture.area()) / kMostFacesInPicture);
}

FaceSearch::FaceSearch(const FaceModel& model, cv::Size picture, float least_face)
    : model_(&model), least_face_(least_face), cell_pixels_(least_face / 4) {
  if (least_face < LeastSearchableFace(picture)) {
    throw LimitError(
        "a {}x{} picture is too large to search for faces of {:.0f} pixels; the least "
        "face size for it is {:.0f}",
        picture.width, picture.height, least_face, std::ceil(LeastSearchableFace(picture)));
  }
  thumbnail_.create(cvCeil(static_cast<float>(picture.height) / cell_pixels_),
                    cvCeil(static_cast<float>(picture.width) / cell_pixels_));
  std::array<float, kTicksInRound> costs{};
  float face = least_face;
  while (face <= static_cast<float>(std::min(picture.width, picture.height))) {
    float* cheapest = std::ranges::min_element(costs);
    *cheapest += 1 / (face * face);
    sizes_.push_back({.face_pixels = face,
                      .tick = static_cast<int>(cheapest - costs.data()),
                      .scanned = cv::Mat1s(thumbnail_.size(), kNeverScanned)});
    face *= model.detector.size_step;
  }
}

cv::Rect FaceSearch::CellsOf(cv::Point2f top_left, cv::Point2f bottom_right) const {
  return cv::Rect(cv::Point(top_left / cell_pixels_), cv::Point(bottom_right / cell_pixels_)) &
         cv::Rect({}, thumbnail_.size());
}

void FaceSearch::LookAgain(const cv::Rect2f& box) {
  for (Size& size : sizes_) size.scanned(CellsOf(box.tl(), box.br())) = kNeverScanned;
}

std::vector<Detection> FaceSearch::Search(const cv::Mat1b& image, int64_t time_us,
                                          std::span<const cv::Rect2f> known) {
  const int64_t tick =
      time_us / std::llround(model_->rules.search_round_seconds * 1e6 / kTicksInRound);
  const int64_t ticks_due = hurry_ ? kTicksInRound : tick - last_tick_;
  last_tick_ = tick;
  hurry_ = false;
  if (ticks_due == 0) return {};

  const float middle = (cell_pixels_ - 1) / 2;
  Warp(image, {cell_pixels_, 0, middle, 0, cell_pixels_, middle}, thumbnail_);
  cv::Mat1b unknown(thumbnail_.size(), 1);
  for (const cv::Rect2f& face : known) {
    // With its hair and ears, which move whenever it does.
    const cv::Point2f above_left(0.15F * face.width, 0.5F * face.height);
    const cv::Point2f below_right(0.15F * face.width, 0.15F * face.height);
    unknown(CellsOf(face.tl() - above_left, face.br() + below_right)) = 0;
  }
  std::vector<Detection> found;
  for (Size& size : sizes_) {
    const int64_t ticks_ago = (tick + kTicksInRound - size.tick) % kTicksInRound;
    if (ticks_ago < ticks_due) ScanChanges(image, unknown, size, found);
  }
  return MergeDetections(std::move(found));
}

void FaceSearch::ScanChanges(const cv::Mat1b& image, const cv::Mat1b& unknown, Size& size,
                             std::vector<Detection>& found) const {
  const Rules& rules = model_->rules;
  cv::Mat1b changed(thumbnail_.size());
  for (int y = 0; y < changed.rows; ++y) {
    for (int x = 0; x < changed.cols; ++x) {
      const float grey = thumbnail_(y, x);
      // In proportion to brightness, so that a face in the shade counts too.
      const bool differs = std::abs(grey - static_cast<float>(size.scanned(y, x))) >
                           rules.changed_greys + grey * rules.changed_share_of_grey;
      changed(y, x) = differs && unknown(y, x) != 0 ? 255 : 0;
    }
  }
  const int side = cvRound(size.face_pixels / cell_pixels_);
  cv::Mat1b centres;
  cv::blur(changed, centres, {side, side});
  // Between the jaws a new face changes most cells; a swaying shoulder changes a thin line of them.
  const float enough = ++size.turns % 10 == 0 ? rules.slightly_changed_patch : rules.changed_patch;
  centres = (centres > 255 * enough) & unknown;

  std::vector<std::vector<cv::Point>> outlines;
  cv::findContours(centres, outlines, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
  // Parts closer than a face are scanned as one, since their margins would overlap.
  std::vector<cv::Rect> parts;
  const cv::Point margin(side / 2, side / 2);
  for (const std::vector<cv::Point>& outline : outlines) {
    const cv::Rect bounds = cv::boundingRect(outline);
    cv::Rect part(bounds.tl() - margin, bounds.br() + margin);
    std::erase_if(parts, [&](const cv::Rect& other) {
      if ((part | other).area() > part.area() + other.area()) return false;
      part |= other;
      return true;
    });
    parts.push_back(part);
  }
  for (const cv::Rect& part : parts) {
    model_->detector.Scan(image,
                          {cv::Point2f(part.tl() + margin) * cell_pixels_,
                           cv::Point2f(part.br() - margin) * cell_pixels_},
                          size.face_pixels, rules.candidate_score, found);
    const cv::Rect cells = part & cv::Rect({}, thumbnail_.size());
    thumbnail_(cells).convertTo(size.scanned(cells), CV_16S);
  }
  size.scanned.setTo(kNeverScanned, unknown == 0);
}

}  // namespace mien

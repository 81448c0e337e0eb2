#include "client/outputs/annotation.h"

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include <numbers>

namespace mien {
namespace {

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;
// The frame and its time, and then the faces' names.
constexpr int kHeadingLines = 2;
// In lines.
constexpr int kNamesWidth = 13;
constexpr int kColumnWidth = 5;

cv::Scalar Grey(int level) { return cv::Scalar::all(level); }

// Okabe and Ito's, which people with any colour vision can tell apart.
cv::Scalar ColourOf(const v1::Face& face) {
  constexpr std::array<std::array<double, 3>, 6> kColours = {{{0, 159, 230},
                                                              {233, 180, 86},
                                                              {66, 228, 240},
                                                              {167, 121, 204},
                                                              {115, 158, 0},
                                                              {0, 94, 213}}};
  const auto [blue, green, red] = kColours[face.id() % kColours.size()];
  return {blue, green, red};
}

std::string LabelOf(const v1::Face& face) {
  return face.region().empty() ? PersonOf(face) : fmt::format("{} {}", face.id(), face.region());
}

bool IsJudged(const v1::Face& face, int landmark) {
  const bool hidden = (landmark >= 17 && landmark < 27 && face.brows_hidden()) ||
                      (landmark >= 36 && landmark < 48 && face.eyes_hidden()) ||
                      (landmark >= 48 && face.mouth_hidden());
  return face.success() && !hidden;
}

}  // namespace

Annotator::Annotator(const Layout& layout, cv::Size picture_size, int faces)
    : units_(layout.Units()),
      picture_size_(picture_size),
      line_(std::max(18, picture_size.height / 28)),
      names_width_(kNamesWidth * line_),
      columns_width_(
          std::max({2 * kColumnWidth, kColumnWidth * std::min(faces, 4), 3 * faces / 2}) * line_) {}

cv::Mat3b Annotator::Draw(const cv::Mat3b& picture, const v1::FrameResult& result) const {
  const int lines = kHeadingLines + static_cast<int>(units_.size());
  cv::Mat3b canvas(std::max(picture_size_.height, lines * line_ + line_ / 2),
                   picture_size_.width + line_ / 2 + names_width_ + columns_width_,
                   cv::Vec3b::all(24));
  const double scale = std::min(static_cast<double>(picture_size_.width) / picture.cols,
                                static_cast<double>(picture_size_.height) / picture.rows);
  const cv::Mat3b view = canvas(cv::Rect(0, 0, std::max(1, cvRound(scale * picture.cols)),
                                         std::max(1, cvRound(scale * picture.rows))));
  cv::resize(picture, view, view.size());
  for (const v1::Face& face : result.faces()) DrawFace(face, static_cast<float>(scale), view);
  DrawPanel(result, canvas.colRange(picture_size_.width + line_ / 2, canvas.cols));
  return canvas;
}

void Annotator::DrawFace(const v1::Face& face, float scale, cv::Mat3b view) const {
  // In sixteenths of a pixel.
  constexpr int kShift = 4;
  const float fine = scale * (1 << kShift);
  const v1::Box& box = face.box();
  const int radius = std::max(12, cvRound(scale * box.width() / 8));
  for (int i = 0; i + 1 < face.landmarks_size(); i += 2) {
    cv::circle(view, cv::Point2f(face.landmarks(i), face.landmarks(i + 1)) * fine, radius,
               IsJudged(face, i / 2) ? cv::Scalar(120, 255, 120) : cv::Scalar(90, 90, 255),
               cv::FILLED, cv::LINE_AA, kShift);
  }
  constexpr float kRadians = std::numbers::pi_v<float> / 180;
  const cv::Point2f gaze(std::sin(kRadians * face.gaze().yaw_deg()),
                         -std::sin(kRadians * face.gaze().pitch_deg()));
  for (int i = 0; face.has_gaze() && i + 1 < face.irises_size(); i += 2) {
    const cv::Point2f iris(face.irises(i), face.irises(i + 1));
    cv::line(view, iris * fine, (iris + gaze * box.width() / 2) * fine, ColourOf(face),
             1 + line_ / 24, cv::LINE_AA, kShift);
  }
  // Under the chin, and no wider than the face, so that it keeps off a neighbour's.
  const cv::Rect label =
      cv::Rect(cvRound(scale * box.x()),
               std::min(cvRound(scale * (box.y() + box.height())) + line_ / 4, view.rows - line_),
               std::min(cvRound(scale * box.width()), kColumnWidth * line_), line_) &
      cv::Rect({}, view.size());
  if (label.empty()) return;
  view(label) *= 0.3;
  Write(LabelOf(face), 0, ColourOf(face), view(label));
}

void Annotator::DrawPanel(const v1::FrameResult& result, const cv::Mat3b& panel) const {
  Write(fmt::format("frame {}   {:.3f} s", result.id(), SecondsOf(result)), 0, Grey(255), panel);
  for (size_t i = 0; i < units_.size(); ++i) {
    Write(fmt::format("{} {}", ActionUnitCode(units_[i]), ActionUnitName(units_[i])),
          kHeadingLines + static_cast<int>(i), Grey(215), panel.colRange(0, names_width_));
  }
  const cv::Mat3b columns = panel.colRange(names_width_, panel.cols);
  if (result.faces().empty()) return Write("no face", 1, Grey(150), columns);
  const int width = columns_width_ / std::max(2, result.faces_size());
  for (int i = 0; width > 1 && i < result.faces_size(); ++i) {
    DrawColumn(result.faces(i),
               columns.colRange(i * width, (i + 1) * width - std::max(1, width / 12)));
  }
}

void Annotator::DrawColumn(const v1::Face& face, cv::Mat3b column) const {
  const bool wide = column.cols > 3 * line_;
  Write(wide ? LabelOf(face) : std::to_string(face.id()), 1, ColourOf(face), column);
  for (size_t i = 0; i < units_.size(); ++i) {
    const int row = kHeadingLines + static_cast<int>(i);
    const std::optional<ActionUnitResult> unit = UnitOf(face, i);
    if (!unit) {
      Write(wide ? "not judged" : "-", row, Grey(120), column);
      continue;
    }
    cv::Rect bar(0, row * line_ + line_ / 5, column.cols, 7 * line_ / 10);
    cv::rectangle(column, bar, Grey(52), cv::FILLED);
    bar.width = cvRound(unit->probability * static_cast<float>(bar.width));
    cv::rectangle(column, bar, unit->present ? ColourOf(face) : Grey(140), cv::FILLED);
  }
}

void Annotator::Write(const std::string& text, int row, const cv::Scalar& colour,
                      cv::Mat3b area) const {
  const int thickness = 1 + line_ / 32;
  const int plain_width = cv::getTextSize(text, kFont, 1, thickness, nullptr).width;
  const double scale = std::min(line_ / 40.0, (area.cols - 3.0) / std::max(1, plain_width));
  if (scale <= 0) return;
  cv::putText(area, text, {2, row * line_ + 3 * line_ / 4}, kFont, scale, colour, thickness,
              cv::LINE_AA);
}

}  // namespace mien

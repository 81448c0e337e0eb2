#include "client/outputs/overlay.h"

#include <opencv2/imgproc.hpp>

#include "core/base/error.h"

namespace mien {
namespace {

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;

// Beside the face, on whichever side has room.
void DrawBars(const std::vector<int>& units, const v1::Face& face, const cv::Rect& box, int line,
              cv::Mat3b& picture) {
  const cv::Size size(8 * line, static_cast<int>(units.size()) * line + line / 2);
  const int right = box.br().x + line;
  const cv::Point corner(
      std::max(0, right + size.width <= picture.cols ? right : box.x - line - size.width),
      std::max(0, std::min(box.y + (box.height - size.height) / 2, picture.rows - size.height)));
  picture(cv::Rect(corner, size) & cv::Rect({}, picture.size())) *= 0.35;
  for (size_t i = 0; i < units.size(); ++i) {
    const std::optional<ActionUnitResult> unit = UnitOf(face, i);
    if (!unit) continue;
    const cv::Scalar colour = unit->present ? cv::Scalar(40, 160, 255) : cv::Scalar(215, 200, 190);
    const cv::Point start = corner + cv::Point(line / 3, static_cast<int>(i + 1) * line);
    cv::putText(picture, ActionUnitCode(units[i]), start, kFont, line / 36.0, colour, 1 + line / 28,
                cv::LINE_AA);
    const int length = 1 + cvRound(4.5 * line * unit->probability);
    cv::rectangle(
        picture,
        cv::Rect(start + cv::Point(14 * line / 5, -3 * line / 5), cv::Size(length, 3 * line / 5)),
        colour, cv::FILLED);
  }
}

void DrawFace(const std::vector<int>& units, const v1::Face& face, cv::Mat3b& picture) {
  const cv::Rect box =
      cv::Rect2f(face.box().x(), face.box().y(), face.box().width(), face.box().height());
  const int line = std::max(11, picture.rows / 40);
  const cv::Scalar colour = face.success() ? cv::Scalar(120, 255, 120) : cv::Scalar(90, 90, 255);
  // In sixteenths of a pixel.
  constexpr int kShift = 4;
  for (int i = 0; i + 1 < face.landmarks_size(); i += 2) {
    cv::circle(picture, cv::Point2f(face.landmarks(i), face.landmarks(i + 1)) * (1 << kShift),
               std::max(12, box.width / 8), colour, cv::FILLED, cv::LINE_AA, kShift);
  }
  cv::putText(picture, PersonOf(face) + (face.success() ? "" : ", not judged"),
              {box.x, box.br().y + 3 * line / 2}, kFont, line / 28.0, colour, 1 + line / 28,
              cv::LINE_AA);
  if (face.success()) DrawBars(units, face, box, line, picture);
}

}  // namespace

Overlay::Overlay(const Layout& layout, const Input& input, const Path& path)
    : units_(layout.Units()),
      input_(input),
      png_(LowerCaseExtension(path) == ".png"),
      file_(path) {}

void Overlay::Add(const v1::FrameResult& result) {
  if (png_ && writer_) return;
  if (png_ && std::ranges::none_of(result.faces(), &v1::Face::success)) {
    faceless_ = result;
  } else {
    Write(result);
  }
}

void Overlay::Finish() {
  if (!writer_ && faceless_) Write(*faceless_);
  if (!writer_) return;
  writer_->Finish();
  file_.Commit();
}

cv::Mat3b Overlay::ReadFrame(const v1::FrameResult& result) {
  const DecodeOptions options{.colour = true};
  if (input_.type != Input::Type::kVideo)
    return ReadPicture(input_.files.at(result.id() - 1), options).pixels.clone();
  if (!reader_) reader_.emplace(demuxer_.emplace(input_.address), options, result.timestamp_us());
  while (const std::optional<Frame> frame = reader_->Next()) {
    if (frame->number == result.id()) return frame->pixels.clone();
  }
  throw Error("the file changed while it was read");
}

void Overlay::Write(const v1::FrameResult& result) {
  cv::Mat3b picture = ReadFrame(result);
  for (const v1::Face& face : result.faces()) DrawFace(units_, face, picture);
  if (!writer_) writer_.emplace(file_.partial_path(), picture.size(), png_);
  if (!first_time_us_) first_time_us_ = result.timestamp_us();
  writer_->Write(picture, result.timestamp_us() - *first_time_us_);
}

}  // namespace mien

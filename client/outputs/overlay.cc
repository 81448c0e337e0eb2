#include "client/outputs/overlay.h"

#include "core/base/error.h"

namespace mien {

Overlay::Overlay(Layout layout, const Input& input, int regions, const Path& path,
                 PendingFile::Earlier earlier)
    : layout_(std::move(layout)),
      frames_(input),
      regions_(regions),
      png_(LowerCaseExtension(path) == ".png"),
      file_(path, earlier) {}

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

cv::Mat3b ColourFrames::Read(const v1::FrameResult& result) {
  const DecodeOptions options{.colour = true};
  if (input_.type != Input::Type::kVideo)
    return ReadPicture(input_.PictureOf(result.id()), options).pixels.clone();
  if (!reader_) reader_.emplace(demuxer_.emplace(input_.address), options, result.timestamp_us());
  while (const std::optional<Frame> frame = reader_->Next()) {
    if (frame->number == result.id()) return frame->pixels.clone();
  }
  throw Error("the file changed while it was read");
}

void Overlay::Write(const v1::FrameResult& result) {
  const cv::Mat3b frame = frames_.Read(result);
  if (!annotator_)
    annotator_.emplace(layout_, frame.size(), std::max(regions_, result.faces_size()));
  const cv::Mat3b picture = annotator_->Draw(frame, result);
  if (!writer_) writer_.emplace(file_.partial_path(), picture.size(), png_);
  if (!first_time_us_) first_time_us_ = result.timestamp_us();
  writer_->Write(picture, result.timestamp_us() - *first_time_us_);
}

}  // namespace mien

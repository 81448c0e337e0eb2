#pragma once

#include "client/inputs/input.h"
#include "client/outputs/annotation.h"
#include "client/outputs/video_writer.h"
#include "core/demux/frame_reader.h"

namespace mien {

// Reads an input's analysed frames again, in colour and in their order.
class ColourFrames {
 public:
  // The input must outlive it.
  explicit ColourFrames(const Input& input) : input_(input) {}

  cv::Mat3b Read(const v1::FrameResult& result);

 private:
  const Input& input_;
  std::optional<Demuxer> demuxer_;
  std::optional<FrameReader> reader_;
};

// A file's analysed frames as an Annotator draws them: all of them as MP4, or as PNG the
// first that shows a face. It decodes the file again, in colour, in step with the results.
class Overlay {
 public:
  Overlay(Layout layout, const Input& input, int regions, const Path& path,
          PendingFile::Earlier earlier);

  void Add(const v1::FrameResult& result);
  void Finish();

 private:
  void Write(const v1::FrameResult& result);

  Layout layout_;
  ColourFrames frames_;
  int regions_;
  bool png_;
  PendingFile file_;
  std::optional<Annotator> annotator_;
  std::optional<VideoWriter> writer_;
  std::optional<int64_t> first_time_us_;
  // The newest result that a PNG passed over.
  std::optional<v1::FrameResult> faceless_;
};

}  // namespace mien

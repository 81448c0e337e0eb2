#pragma once

#include <opencv2/core/mat.hpp>

#include "common/tables/layout.h"

namespace mien {

// Draws results: landmarks, gaze and a name on each face, and beside the picture a panel with the
// frame, its time, the AUs' names and a column of bars for each face. Nothing covers a face.
class Annotator {
 public:
  // Every drawing has one size: pictures are fitted into `picture_size`, and the panel has room for
  // `faces`. More than that get narrower columns.
  Annotator(const Layout& layout, cv::Size picture_size, int faces);

  // BGR. The picture keeps its coordinates if it has the size above.
  cv::Mat3b Draw(const cv::Mat3b& picture, const v1::FrameResult& result) const;

 private:
  void DrawFace(const v1::Face& face, float scale, cv::Mat3b view) const;
  void DrawPanel(const v1::FrameResult& result, const cv::Mat3b& panel) const;
  void DrawColumn(const v1::Face& face, cv::Mat3b column) const;
  // From the left of line `row`, made smaller if it would not fit into `area`.
  void Write(const std::string& text, int row, const cv::Scalar& colour, cv::Mat3b area) const;

  std::vector<int> units_;
  cv::Size picture_size_;
  // The height of a line of text, which all sizes follow.
  int line_;
  int names_width_;
  int columns_width_;
};

}  // namespace mien

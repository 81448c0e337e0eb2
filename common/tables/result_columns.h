#pragma once

#include "common/tables/column.h"
#include "common/tables/layout.h"

// The columns of the main output. docs/outputs.md and docs/openface.md describe them.
namespace mien {

// Where one input's results came from.
struct ResultSource {
  std::string name;
  // Each has a row in every frame. Without any, each face has one.
  std::vector<std::string> regions;
  // A sequence's file for a frame's number.
  std::function<std::string(uint64_t)> picture;
};

// One face in one frame, or the lack of one.
struct ResultRow {
  std::string_view source;
  std::string_view picture;
  const v1::FrameResult& frame;
  std::string_view region;
  // Null if there is none.
  const v1::Face* face = nullptr;
};

struct ResultColumn : Column<ResultRow> {
  // JSON Lines has it once for the frame, and not in each face.
  bool of_frame = false;
  // Its place in a face as a JSON Pointer, if that is not its name.
  std::string json_place;
};
using ResultColumns = std::vector<ResultColumn>;

ResultColumns ColumnsOf(const Layout& layout);

// A dropped frame has no row, which would say that it had no face.
void ForEachRow(const ResultSource& source, const v1::FrameResult& result,
                const std::function<void(const ResultRow&)>& use);

// OpenFace 2.2's columns, made from Mien's `own`.
ResultColumns OpenFaceColumns(const ResultColumns& own);

}  // namespace mien

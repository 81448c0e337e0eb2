#include "trainer/data/recordings.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/demux/frame_reader.h"
#include "core/face/shape.h"

namespace mien {

std::vector<FileRows> GroupByFile(const Manifest& manifest, std::span<const int> rows) {
  std::map<std::pair<std::string, bool>, size_t> places;
  std::vector<FileRows> files;
  for (const int index : rows) {
    const Manifest::Row& row = manifest.rows[index];
    const auto [place, is_new] =
        places.emplace(std::pair(row.path.string(), row.frame > 0), files.size());
    if (is_new) files.emplace_back();
    files[place->second].push_back(index);
  }
  for (FileRows& file_rows : files) {
    std::ranges::stable_sort(file_rows, {}, [&](int row) { return manifest.rows[row].frame; });
  }
  return files;
}

void ReadFileRows(const Manifest& manifest, const FileRows& file_rows, SkippedRows& skipped,
                  const std::function<void(const Frame&, std::span<const int>)>& visit) {
  const Manifest::Row& first = manifest.rows[file_rows.front()];
  std::span<const int> left = file_rows;
  try {
    if (first.frame == 0) return visit(ReadPicture(first.path), left);
    Demuxer demuxer(first.path);
    FrameReader reader(demuxer);
    for (int number = 1; !left.empty(); ++number) {
      const std::optional<Frame> frame = reader.Next();
      // A lost frame would give every later one its neighbour's label.
      if (!reader.damage().empty()) throw Error("near frame {}, {}", number, reader.damage());
      if (!frame) throw Error("the video has only {} frames", number - 1);
      size_t here = 0;
      while (here < left.size() && manifest.rows[left[here]].frame == number) ++here;
      visit(*frame, left.first(here));
      left = left.subspan(here);
    }
  } catch (const Error& error) {
    for (const int row : left) skipped.NoteUnreadable(row, error.what());
  }
}

std::optional<size_t> ChooseFace(const Manifest::Row& row, std::span<const cv::Rect2f> boxes) {
  if (boxes.empty()) return std::nullopt;
  if (!row.face) return std::ranges::max_element(boxes, {}, &cv::Rect2f::area) - boxes.begin();
  const auto offset = [point = *row.face](const cv::Rect2f& box) {
    return cv::norm(Centre(box) - point) / box.width;
  };
  // Far enough to take in the forehead, which the box leaves out.
  constexpr double kReach = 0.85;
  const auto nearest = std::ranges::min_element(boxes, {}, offset);
  if (offset(*nearest) > kReach) return std::nullopt;
  return nearest - boxes.begin();
}

}  // namespace mien

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/demux/demuxer.h"

namespace mien {

// One thing to analyse.
struct Input {
  enum class Type : uint8_t { kPicture, kSequence, kVideo };

  bool is_live() const { return source != SourceKind::kFile; }

  // For outputs and messages. It holds no password.
  std::string name;
  // What to open, for a video.
  std::string address;
  Type type = Type::kVideo;
  SourceKind source = SourceKind::kFile;
  // One file, or a sequence's pictures in order. None for a live source.
  std::vector<Path> files;
  double sequence_fps = 0;
  // Where its results go under --out-dir, less the extension.
  Path mirror;
  // Why it cannot be read, if that is known already.
  std::string failure;
};

struct FoundInputs {
  std::vector<Input> inputs;
  // Files in folders that are neither pictures nor videos, counted by extension.
  std::map<std::string, int> passed_over;
};

// Folders are searched recursively, without hidden files. With `sequence_fps`, the pictures of each
// folder are one video, in natural order ("2" before "10"). A file named twice counts once.
FoundInputs FindInputs(const std::vector<std::string>& arguments,
                       std::optional<double> sequence_fps);

Input FileInput(const Path& path);

}  // namespace mien

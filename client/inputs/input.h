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
  // Of a picture or a sequence, by a number in `frames`.
  const Path& PictureOf(uint64_t frame) const;
  // In microseconds.
  int64_t TimeOf(uint64_t frame) const;

  // For outputs and messages. It is UTF-8, and holds no password.
  std::string name;
  // What to open, for a video.
  std::string address;
  Type type = Type::kVideo;
  SourceKind source = SourceKind::kFile;
  // One file, or a sequence's pictures in order. None for a live source.
  std::vector<Path> files;
  // Of each picture in `files`, from 1. Those of missing pictures are left out.
  std::vector<uint64_t> frames;
  double sequence_fps = 0;
  CameraOptions camera;
  // Where its results go under --out-dir, less the extension.
  Path mirror;
  // Why it cannot be read, if that is known already.
  std::string failure;
  // For the user, after its name: what was made of gaps in a sequence.
  std::string note;
};

struct FoundInputs {
  std::vector<Input> inputs;
  // Files in folders that are neither pictures nor videos, counted by extension.
  std::map<std::string, int> passed_over;
};

// Folders are searched recursively, without hidden files. With `sequence_fps`, the pictures of each
// folder are one video, in natural order ("2" before "10"). A file named twice counts once.
FoundInputs FindInputs(const std::vector<std::string>& arguments,
                       std::optional<double> sequence_fps, const CameraOptions& camera = {});

Input FileInput(const Path& path);

}  // namespace mien

#include "client/inputs/input.h"

extern "C" {
#include <libavutil/avstring.h>
}

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "client/inputs/picture_order.h"
#include "common/credentials.h"
#include "common/csv_reader.h"
#include "core/base/error.h"

namespace mien {
namespace {

namespace fs = std::filesystem;

// Bytes that are not UTF-8 would spoil a whole table, so they are written out: caf\xe9.jpg.
std::string NameOf(const std::string& address) {
  const std::string text = HideCredentials(address);
  std::string name;
  const auto* end = reinterpret_cast<const uint8_t*>(text.data() + text.size());
  for (const auto* at = reinterpret_cast<const uint8_t*>(text.data()); at < end;) {
    const uint8_t* next = at;
    int32_t letter = 0;
    if (av_utf8_decode(&letter, &next, end, AV_UTF8_FLAG_ACCEPT_NON_CHARACTERS) < 0) {
      name += fmt::format("\\x{:02x}", *at++);
    } else {
      name.append(std::exchange(at, next), next);
    }
  }
  return name;
}

// In lower case. Empty unless the argument is an address.
std::string SchemeOf(const std::string& argument) {
  const size_t end = argument.find("://");
  if (end == std::string::npos || argument.find('/') < end) return "";
  return PlainName(argument.substr(0, end));
}

bool IsInside(const Path& path, const Path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::optional<Input> LiveInput(const std::string& argument) {
  std::error_code missing;
  const fs::file_type type = fs::status(argument == "-" ? "/dev/stdin" : argument, missing).type();
  Input input{.name = NameOf(argument), .address = argument};
  if (const std::string scheme = SchemeOf(argument); !scheme.empty() && missing) {
    input.address = scheme + argument.substr(argument.find("://"));
    if (scheme == "rtsp" || scheme == "rtsps") {
      input.source = SourceKind::kRtsp;
    } else if (scheme == "http" || scheme == "https" || scheme == "rtmp" || scheme == "rtmps") {
      input.source = SourceKind::kNetwork;
    } else {
      input.failure = fmt::format(
          "Mien reads rtsp(s), http(s) and rtmp(s) addresses, but not {}; FFmpeg can pipe others "
          "in",
          scheme);
    }
  } else if (argument == "-" && type == fs::file_type::regular) {
    input = FileInput("/dev/stdin");
    input.name = argument;
  } else if (argument == "-" || type == fs::file_type::fifo) {
    input.source = SourceKind::kPipe;
  } else if (type == fs::file_type::character) {
    input.source = SourceKind::kCamera;
  } else {
    return std::nullopt;
  }
  std::string flat = argument == "-" ? "stdin" : input.name;
  std::ranges::replace_if(
      flat, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  input.mirror = flat;
  return input;
}

class Finder {
 public:
  explicit Finder(std::optional<double> sequence_fps) : sequence_fps_(sequence_fps) {}

  void AddArgument(const std::string& argument) {
    if (std::optional<Input> live = LiveInput(argument)) {
      if (seen_.insert(argument).second) found.inputs.push_back(*std::move(live));
      return;
    }
    std::error_code missing;
    if (!fs::is_directory(argument, missing)) return AddFile(argument);
    if (!AddFolder(argument)) Fail(argument, "it holds no picture or video");
  }

  FoundInputs found;

 private:
  void Fail(const Path& path, std::string reason) {
    seen_.insert(AbsolutePath(path));
    found.inputs.push_back({.name = NameOf(path), .failure = std::move(reason)});
  }

  void AddFile(const Path& path) {
    if (!seen_.insert(AbsolutePath(path)).second) return;
    Input input = FileInput(path);
    if (!sequence_fps_ || input.type != Input::Type::kPicture)
      return found.inputs.push_back(std::move(input));
    const Path folder = path.has_parent_path() ? path.parent_path() : ".";
    const auto [sequence, is_new] = sequences_.emplace(AbsolutePath(folder), found.inputs.size());
    if (is_new) {
      found.inputs.push_back({.name = NameOf(folder),
                              .address = folder,
                              .type = Input::Type::kSequence,
                              .sequence_fps = *sequence_fps_});
    }
    found.inputs[sequence->second].files.push_back(path);
  }

  // False if it holds nothing to analyse or report.
  bool AddFolder(const Path& folder) {
    std::error_code error;
    // Links are followed, and may lead in a circle.
    if (!folders_.insert(fs::canonical(folder, error)).second) return true;
    std::vector<Path> paths(fs::directory_iterator(folder, error), {});
    bool any = static_cast<bool>(error);
    if (error) Fail(folder, error.message());
    std::ranges::sort(paths);
    for (const Path& path : paths) {
      if (path.filename().native().starts_with('.')) continue;
      if (fs::is_directory(path, error)) {
        any = AddFolder(path) || any;
      } else if (IsPictureName(path) || IsVideoName(path)) {
        AddFile(path);
        any = true;
      } else {
        ++found.passed_over[LowerCaseExtension(path)];
      }
    }
    return any;
  }

  std::optional<double> sequence_fps_;
  std::set<Path> seen_;
  std::set<Path> folders_;
  std::map<Path, size_t> sequences_;
};

// Paths under the working folder are mirrored from there, and others from the folder that they
// share.
void SetMirrors(const std::vector<std::string>& arguments, std::vector<Input>& inputs) {
  const Path here = fs::current_path();
  std::optional<Path> shared;
  for (const std::string& argument : arguments) {
    const Path path = AbsolutePath(argument);
    if (IsInside(path, here)) continue;
    shared = shared.value_or(path.parent_path());
    while (!IsInside(path.parent_path(), *shared)) shared = shared->parent_path();
  }
  for (Input& input : inputs) {
    if (!input.mirror.empty() || input.address.empty()) continue;
    const Path path = AbsolutePath(input.address);
    input.mirror = path.lexically_relative(IsInside(path, here) ? here : shared.value_or(here));
    if (input.mirror == ".") input.mirror = path.filename();
  }
}

}  // namespace

const Path& Input::PictureOf(uint64_t frame) const {
  return files.at(std::ranges::lower_bound(frames, frame) - frames.begin());
}

int64_t Input::TimeOf(uint64_t frame) const {
  return type == Type::kSequence ? std::llround(1e6 * static_cast<double>(frame - 1) / sequence_fps)
                                 : 0;
}

Input FileInput(const Path& path) {
  Input input{.name = NameOf(path), .address = path, .files = {path}, .frames = {1}};
  std::error_code error;
  if (const fs::file_status status = fs::status(path, error); !fs::is_regular_file(status)) {
    input.failure = error ? error.message() : "it is not a file";
  } else if (IsPictureName(path)) {
    input.type = Input::Type::kPicture;
  }
  return input;
}

FoundInputs FindInputs(const std::vector<std::string>& arguments,
                       std::optional<double> sequence_fps, const CameraOptions& camera) {
  Finder finder(sequence_fps);
  for (const std::string& argument : arguments) finder.AddArgument(argument);
  for (Input& input : finder.found.inputs) {
    input.camera = camera;
    if (input.type != Input::Type::kSequence) continue;
    std::ranges::sort(input.files, NaturallyBefore);
    SequenceNumbers numbers = NumberPictures(input.files);
    input.frames = std::move(numbers.frames);
    input.note = NameOf(numbers.note);
  }
  SetMirrors(arguments, finder.found.inputs);
  return std::move(finder.found);
}

}  // namespace mien

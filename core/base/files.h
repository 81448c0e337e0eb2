#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/pending_file.h"

namespace mien {

using Path = std::filesystem::path;

struct FileCloser {
  void operator()(std::FILE* file) const;
};
using File = std::unique_ptr<std::FILE, FileCloser>;

// The system's words for `errno`.
std::string LastSystemError();

File OpenFile(const Path& path, const char* mode);
std::string ReadFile(const Path& path);
void ReadBlocks(const Path& path, const std::function<void(std::string_view)>& use);
// Goes on after a signal. False, with `errno` set, if it fails.
bool WriteAll(int descriptor, std::string_view bytes);
// Replaces `path` in one step, so that no reader sees half of it.
void WriteFile(const Path& path, std::string_view contents);

// Some editors start a UTF-8 file with a byte order mark.
inline std::string_view WithoutBom(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

// From the root, without "." and "..", and without a slash at its end. Links are not followed.
Path AbsolutePath(const Path& path);

// With its dot.
std::string LowerCaseExtension(const Path& path);

// The files that a run reads, under any of their names.
class InputFiles {
 public:
  explicit InputFiles(const std::vector<Path>& paths);

  // Throws UsageError if writing `output` would replace one of them or, unless `force`, any file.
  void CheckOutput(const Path& output, bool force) const;

 private:
  // Device and inode.
  std::set<std::pair<uint64_t, uint64_t>> files_;
};

// Checks as InputFiles does, and opens the output so that only `force` replaces earlier work.
PendingFile OpenOutput(const Path& output, const std::vector<Path>& inputs, bool force);

}  // namespace mien

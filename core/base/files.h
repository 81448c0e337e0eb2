#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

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
// Replaces `path` in one step, so that no reader sees half of it.
void WriteFile(const Path& path, std::string_view contents);
// Throws if `output` is one of `inputs`, under any name.
void RefuseToReplace(const Path& output, const std::vector<Path>& inputs);

// Some editors start a UTF-8 file with a byte order mark.
inline std::string_view WithoutBom(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

// From the root, without "." and "..", and without a slash at its end. Links are not followed.
Path AbsolutePath(const Path& path);

// With its dot.
std::string LowerCaseExtension(const Path& path);

// A file that is named "<path>.partial" until Commit(). Missing folders are made. A device or a
// pipe is written directly.
class PendingFile {
 public:
  explicit PendingFile(const Path& path);
  // A partial file with nothing in it is removed.
  ~PendingFile();

  void Write(std::string_view text);
  void Flush();
  void Commit();

  // For a library that wants to write the file itself.
  const Path& partial_path() const { return partial_path_; }

 private:
  [[noreturn]] void Fail() const;

  Path path_;
  Path partial_path_;
  File file_;
};

}  // namespace mien

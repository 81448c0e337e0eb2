#include "core/base/files.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "core/base/error.h"

namespace mien {

void FileCloser::operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }

std::string LastSystemError() { return std::generic_category().message(errno); }

File OpenFile(const Path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  if (!file) throw Error("cannot open {}: {}", path.string(), LastSystemError());
  return file;
}

std::string ReadFile(const Path& path) {
  std::string contents;
  ReadBlocks(path, [&](std::string_view block) { contents += block; });
  return contents;
}

void ReadBlocks(const Path& path, const std::function<void(std::string_view)>& use) {
  const File file = OpenFile(path, "rb");
  std::array<char, 1 << 16> block;
  while (std::feof(file.get()) == 0) {
    const size_t size = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) {
      throw Error("cannot read {}: {}", path.string(), LastSystemError());
    }
    use({block.data(), size});
  }
}

void WriteFile(const Path& path, std::string_view contents) {
  PendingFile file(path);
  file.Write(contents);
  file.Commit();
}

Path AbsolutePath(const Path& path) {
  const Path normal = std::filesystem::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

std::string LowerCaseExtension(const Path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return extension;
}

void RefuseToReplace(const Path& output, const std::vector<Path>& inputs) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(output, missing)) return;
  for (const Path& input : inputs) {
    if (std::filesystem::equivalent(output, input, missing)) {
      throw UsageError("{} is an input, so it cannot be an output", output.string());
    }
  }
}

PendingFile::PendingFile(const Path& path) : path_(path), partial_path_(path) {
  if (!std::filesystem::exists(path) || std::filesystem::is_regular_file(path)) {
    path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    partial_path_ = path_.string() + ".partial";
    std::error_code reported_by_open;
    std::filesystem::create_directories(path_.parent_path(), reported_by_open);
  }
  file_ = OpenFile(partial_path_, "wb");
}

PendingFile::~PendingFile() {
  if (!file_ || partial_path_ == path_) return;
  file_.reset();
  std::error_code ignored;
  if (std::filesystem::is_empty(partial_path_, ignored))
    std::filesystem::remove(partial_path_, ignored);
}

void PendingFile::Write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) Fail();
}

void PendingFile::Flush() {
  if (std::fflush(file_.get()) != 0) Fail();
}

void PendingFile::Commit() {
  if (std::fclose(file_.release()) != 0) Fail();
  if (partial_path_ != path_ && std::rename(partial_path_.c_str(), path_.c_str()) != 0) Fail();
}

void PendingFile::Fail() const {
  throw Error("cannot write {}: {}", path_.string(), LastSystemError());
}

}  // namespace mien

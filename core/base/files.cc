#include "core/base/files.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <system_error>

#include "core/base/error.h"

namespace mien {
namespace {

// Nothing unless it is a regular file.
std::optional<std::pair<uint64_t, uint64_t>> IdentityOf(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair<uint64_t, uint64_t>(status.st_dev, status.st_ino);
}

}  // namespace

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

bool WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      // Whoever made a pipe may have made it non-blocking.
      pollfd writable{descriptor, POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void WriteFile(const Path& path, std::string_view contents) {
  PendingFile file(path, PendingFile::Earlier::kReplaceInTurn);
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

InputFiles::InputFiles(const std::vector<Path>& paths) {
  for (const Path& path : paths) {
    if (const auto identity = IdentityOf(path)) files_.insert(*identity);
  }
}

void InputFiles::CheckOutput(const Path& output, bool force) const {
  if (output.empty()) return;
  for (const std::string& name : {output.string(), output.string() + ".partial"}) {
    if (const auto identity = IdentityOf(name); identity && files_.contains(*identity))
      throw UsageError("{} is an input, so it cannot be an output", name);
  }
  if (!force && IdentityOf(output))
    throw UsageError("{} exists; --force replaces it", output.string());
}

PendingFile OpenOutput(const Path& output, const std::vector<Path>& inputs, bool force) {
  InputFiles(inputs).CheckOutput(output, force);
  return PendingFile(output, force ? PendingFile::Earlier::kReplace : PendingFile::Earlier::kKeep);
}

}  // namespace mien

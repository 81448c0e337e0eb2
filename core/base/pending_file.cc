#include "core/base/pending_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"

namespace mien {
namespace {

namespace fs = std::filesystem;

bool BeginsWith(const Path& file, const Path& beginning) {
  std::ifstream whole(file, std::ios::binary);
  std::ifstream part(beginning, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return whole && part &&
         std::mismatch(Bytes(part), Bytes(), Bytes(whole), Bytes()).first == Bytes();
}

}  // namespace

PendingFile::PendingFile(const Path& path, Earlier earlier)
    : path_(path), partial_path_(path), earlier_(earlier) {
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) Fail();
    return;
  }
  path_ = fs::weakly_canonical(fs::absolute(path));
  partial_path_ = path_.string() + ".partial";
  std::error_code reported_by_open;
  fs::create_directories(path_.parent_path(), reported_by_open);
  try {
    while (!TryToClaim()) close(std::exchange(descriptor_, -1));
  } catch (...) {
    if (descriptor_ >= 0) close(descriptor_);
    throw;
  }
}

// Only the holder of a partial file's lock renames or removes it.
bool PendingFile::TryToClaim() {
  descriptor_ = open(partial_path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) Fail();
  // Any other error is a file system without locks, which must not stop the work.
  if (flock(descriptor_, earlier_ == Earlier::kReplaceInTurn ? LOCK_EX : LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) throw Error("another run is writing {}", path_.string());
    if (errno == EINTR) return false;
  }
  struct stat opened{};
  struct stat named{};
  if (fstat(descriptor_, &opened) != 0) Fail();
  if (stat(partial_path_.c_str(), &named) != 0 || named.st_ino != opened.st_ino) return false;
  if (opened.st_size == 0) return true;
  if (earlier_ == Earlier::kKeep) {
    fs::rename(partial_path_, LeftoverPath(static_cast<int>(KeptLeftovers().size()) + 1));
  } else {
    fs::remove(partial_path_);
  }
  return false;
}

PendingFile::~PendingFile() {
  if (descriptor_ < 0) return;
  WriteAll(descriptor_, buffer_);
  if (!is_direct()) {
    RemoveLeftoversHeldIn(partial_path_);
    std::error_code ignored;
    if (fs::is_empty(partial_path_, ignored)) fs::remove(partial_path_, ignored);
  }
  close(descriptor_);
}

void PendingFile::Write(std::string_view text) {
  constexpr size_t kBufferBytes = 32 << 10;
  if (buffer_.size() + text.size() < kBufferBytes) {
    buffer_ += text;
    return;
  }
  Flush();
  if (!WriteAll(descriptor_, text)) Fail();
}

void PendingFile::Flush() {
  const bool written = WriteAll(descriptor_, buffer_);
  buffer_.clear();
  if (!written) Fail();
}

void PendingFile::Restart() {
  buffer_.clear();
  if (!is_direct() && (ftruncate(descriptor_, 0) != 0 || lseek(descriptor_, 0, SEEK_SET) != 0))
    Fail();
}

void PendingFile::Commit() {
  Flush();
  // A network disk reports a failed write at any close, and the lock lasts until the last one.
  if (close(dup(descriptor_)) != 0) Fail();
  if (!is_direct()) {
    if (earlier_ == Earlier::kKeep && fs::exists(path_) &&
        (fs::file_size(path_) != fs::file_size(partial_path_) ||
         !BeginsWith(partial_path_, path_))) {
      throw Error("{} exists and differs, so the new one stays at {}", path_.string(),
                  partial_path_.string());
    }
    RemoveLeftoversHeldIn(partial_path_);
    if (std::rename(partial_path_.c_str(), path_.c_str()) != 0) Fail();
  }
  close(std::exchange(descriptor_, -1));
}

Path PendingFile::LeftoverPath(int number) const {
  return fmt::format("{}.{}", partial_path_.string(), number);
}

std::vector<Path> PendingFile::KeptLeftovers() const {
  std::vector<Path> paths;
  std::error_code ignored;
  for (int number = 1; earlier_ == Earlier::kKeep && fs::exists(LeftoverPath(number), ignored);
       ++number) {
    paths.push_back(LeftoverPath(number));
  }
  return paths;
}

void PendingFile::RemoveLeftoversHeldIn(const Path& file) const {
  std::error_code ignored;
  int kept = 0;
  for (const Path& leftover : KeptLeftovers()) {
    if (BeginsWith(file, leftover)) {
      fs::remove(leftover, ignored);
    } else {
      // Their numbers stay without a gap, at which KeptLeftovers would stop.
      fs::rename(leftover, LeftoverPath(++kept), ignored);
    }
  }
}

void PendingFile::Fail() const {
  throw Error("cannot write {}: {}", path_.string(), LastSystemError());
}

}  // namespace mien

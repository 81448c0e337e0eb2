#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace mien {

// An output that is named "<path>.partial" until Commit(). Missing folders are made. A device or a
// pipe is written directly.
//
// The partial file is locked while the object lives, so two runs never write one output.
class PendingFile {
 public:
  // What becomes of earlier work under these names.
  enum class Earlier : uint8_t {
    kReplace,
    // A partial file that a dead run left is moved to "<path>.partial.1", and so on. It is removed
    // only once the new file holds all of it. A finished file is replaced only by the same bytes.
    kKeep,
    // As kReplace, but it waits for another run to finish. For files that are written in a moment.
    kReplaceInTurn,
  };

  // Throws if another run is writing it.
  explicit PendingFile(const std::filesystem::path& path, Earlier earlier = Earlier::kReplace);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  // A partial file with nothing in it is removed.
  ~PendingFile();

  void Write(std::string_view text);
  void Flush();
  // Forgets what was written.
  void Restart();
  // Throws, and leaves the partial file, if a file that must be kept has the name.
  void Commit();

  // For a library that wants to write the file itself.
  const std::filesystem::path& partial_path() const { return partial_path_; }
  // Where a dead run's partial files are now.
  std::vector<std::filesystem::path> KeptLeftovers() const;

 private:
  bool is_direct() const { return partial_path_ == path_; }
  // False if the name must be opened afresh.
  bool TryToClaim();
  std::filesystem::path LeftoverPath(int number) const;
  void RemoveLeftoversHeldIn(const std::filesystem::path& file) const;
  [[noreturn]] void Fail() const;

  std::filesystem::path path_;
  std::filesystem::path partial_path_;
  Earlier earlier_;
  int descriptor_ = -1;
  std::string buffer_;
};

}  // namespace mien

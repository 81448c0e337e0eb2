#include "core/base/cgroup.h"

#include <algorithm>
#include <fstream>

namespace mien {
namespace {

// From the top down to the process's own group, in version 2's tree and in version 1's for the
// controller. A container may see only its own group, mounted as the top.
std::vector<Path> GroupFolders(const CgroupFiles& files, const std::string& controller) {
  std::vector<Path> folders = {files.folder, files.folder / controller};
  std::ifstream lines(files.membership);
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 &&
        ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    Path folder = is_version_2 ? files.folder : files.folder / controller;
    for (const Path& part : Path(group).relative_path()) folders.push_back(folder /= part);
  }
  return folders;
}

// A group without a limit says "max" or -1, or has no such file.
template <typename Number>
void KeepTightest(std::optional<Number>& tightest, Number limit) {
  if (limit > 0) tightest = std::min(limit, tightest.value_or(limit));
}

}  // namespace

std::optional<double> CgroupCores(const CgroupFiles& files) {
  std::optional<double> cores;
  for (const Path& folder : GroupFolders(files, "cpu")) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (period > 0) KeepTightest(cores, quota / period);
  }
  return cores;
}

std::optional<int64_t> CgroupMemoryBytes(const CgroupFiles& files) {
  std::optional<int64_t> bytes;
  for (const Path& folder : GroupFolders(files, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      int64_t limit = 0;
      std::ifstream(folder / name) >> limit;
      KeepTightest(bytes, limit);
    }
  }
  return bytes;
}

}  // namespace mien

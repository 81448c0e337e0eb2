#include "server/stream/access.h"

#include <gmock/gmock.h>

#include "core/base/cgroup.h"
#include "core/base/error.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

TEST(Access, FollowsTheTokenFileButNeverAHalfWrittenOne) {
  const ScratchFolder folder;
  const Path file = folder.path() / "tokens";
  Metrics metrics;
  WriteFile(file, "# nobody\n");
  EXPECT_THROW(Access({file}, metrics), Error);
  WriteFile(file, "old\nkept\n");
  Access access({file}, metrics);
  const auto accepts = [&](const std::string& token) {
    return access.Identify({.authorization = "Bearer " + token}).has_value();
  };
  for (const char* contents : {"", "new\nke", "new\nkept\n"}) {
    WriteFile(file, contents);
    access.Refresh();
    EXPECT_TRUE(accepts("old") && accepts("kept") && !accepts("new"));
  }
  access.Refresh();
  EXPECT_TRUE(!accepts("old") && accepts("kept") && accepts("new") && !accepts("") &&
              !accepts("ke"));

  WriteFile(file, "two words\n");
  access.Refresh(true);
  std::filesystem::remove(file);
  access.Refresh(true);
  EXPECT_TRUE(accepts("kept"));
  WriteFile(file, "");
  access.Refresh(true);
  EXPECT_FALSE(accepts("kept") || access.Identify({}));
}

TEST(Cgroup, TheTightestLimitOnTheWayToTheProcesssOwnGroupCounts) {
  const ScratchFolder folder;
  const CgroupFiles files{folder.path(), folder.path() / "membership"};
  WriteFile(files.membership, "0::/system.slice/mien.service\n");
  WriteFile(files.folder / "other.slice/cpu.max", "10000 100000\n");
  WriteFile(files.folder / "system.slice/mien.service/memory.max", "max\n");
  EXPECT_FALSE(CgroupCores(files) || CgroupMemoryBytes(files));
  WriteFile(files.folder / "system.slice/cpu.max", "400000 100000\n");
  WriteFile(files.folder / "system.slice/memory.max", "5000000000\n");
  WriteFile(files.folder / "system.slice/mien.service/cpu.max", "150000 100000\n");
  EXPECT_EQ(CgroupCores(files), 1.5);
  EXPECT_EQ(CgroupMemoryBytes(files), 5'000'000'000);

  WriteFile(files.membership, "4:memory:/a\n3:cpuset:/other\n2:cpu,cpuacct:/b\n");
  WriteFile(files.folder / "memory/a/memory.limit_in_bytes", "1000\n");
  WriteFile(files.folder / "cpu/b/cpu.cfs_quota_us", "50000\n");
  WriteFile(files.folder / "cpu/b/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(CgroupCores(files), 0.5);
  EXPECT_EQ(CgroupMemoryBytes(files), 1000);
}

}  // namespace
}  // namespace mien

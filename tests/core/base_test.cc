#include <gtest/gtest.h>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

TEST(AvailableCores, FollowsTheContainersQuota) {
  const ScratchFolder cgroup;
  const int unlimited = AvailableCores(cgroup.path());
  WriteFile(cgroup.path() / "cpu.max", "max 100000\n");
  EXPECT_EQ(AvailableCores(cgroup.path()), unlimited);
  WriteFile(cgroup.path() / "cpu.max", "50000 100000\n");
  EXPECT_EQ(AvailableCores(cgroup.path()), 1);
}

TEST(ParallelFor, RethrowsAJobsFailure) {
  const auto job = [](size_t i) {
    if (i == 7) throw Error("seven");
  };
  EXPECT_EQ(FailureOf([&] { ParallelFor(100, 3, job); }), "seven");
}

TEST(PendingFile, LeavesTheOldFileUntilItIsCommitted) {
  const ScratchFolder folder;
  const Path path = folder.path() / "a.csv";
  WriteFile(path, "old");
  PendingFile(path).Write("abandoned");
  EXPECT_EQ(ReadFile(path), "old");
  EXPECT_EQ(ReadFile(folder.path() / "a.csv.partial"), "abandoned");
}

}  // namespace
}  // namespace mien

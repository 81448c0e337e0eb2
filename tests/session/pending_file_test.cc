#include <gmock/gmock.h>

#include "core/base/files.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

using testing::HasSubstr;

TEST(PendingFile, HasOneWriterAtATime) {
  const ScratchFolder folder;
  const Path path = folder.path() / "a.csv";
  PendingFile first(path);
  EXPECT_THAT(FailureOf([&] { const PendingFile second(path); }), HasSubstr("another run"));
  first.Write("whole");
  first.Commit();
  EXPECT_EQ(ReadFile(path), "whole");
}

TEST(PendingFile, KeepsADeadRunsWorkUntilItIsMadeAgain) {
  const ScratchFolder folder;
  const Path path = folder.path() / "a.csv";
  for (const char* text : {"ne", "live"}) OpenOutput(path, {}, false).Write(text);
  PendingFile file = OpenOutput(path, {}, false);
  file.Write("new");
  file.Commit();
  EXPECT_EQ(ReadFile(folder.path() / "a.csv.partial.1"), "live");
  EXPECT_THAT(file.KeptLeftovers(), testing::SizeIs(1));
}

TEST(OpenOutput, ReplacesNothingWithoutForceAndNoInputWithIt) {
  const ScratchFolder folder;
  const Path path = folder.path() / "a.csv";
  PendingFile late = OpenOutput(path, {}, false);
  late.Write("late");
  std::filesystem::copy_file(kHopperFile, path);
  EXPECT_THAT(FailureOf([&] { late.Commit(); }), HasSubstr("differs"));
  EXPECT_THAT(FailureOf([&] { OpenOutput(path, {}, false); }), HasSubstr("--force"));
  for (const Path& input : {folder.path() / "." / "a.csv", late.partial_path()})
    EXPECT_THAT(FailureOf([&] { OpenOutput(path, {input}, true); }), HasSubstr("is an input"));
}

}  // namespace
}  // namespace mien

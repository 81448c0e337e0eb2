#include "server/stream/model_repository.h"

#include <gtest/gtest.h>

#include "core/base/error.h"
#include "core/model/bundle.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

std::string BundleSaying(const std::string& description) {
  Bundle bundle = ReadBundle(DefaultBundlePath());
  bundle.description = description;
  return SerializeBundle(bundle);
}

TEST(ModelRepository, FollowsItsFolderAndKeepsTheLastGoodBundle) {
  const ScratchFolder folder;
  Metrics metrics;
  EXPECT_THROW(ModelRepository(folder.path(), metrics), Error);
  WriteFile(folder.path() / "lab.mien", BundleSaying("first"));
  ModelRepository models(folder.path(), metrics);
  const Model::Handle held = models.Find("");

  WriteFile(folder.path() / "lab.mien", BundleSaying("second").substr(0, 100'000));
  models.Refresh();
  EXPECT_EQ(models.Find("lab")->description(), "first");

  WriteFile(folder.path() / "lab.mien", BundleSaying("second"));
  WriteFile(folder.path() / "other.mien", BundleSaying("other"));
  models.Refresh();
  EXPECT_EQ(models.Find("lab")->description(), "second");
  EXPECT_EQ(held->description(), "first");
  EXPECT_THROW(models.Find(""), NotFoundError);

  std::filesystem::remove(folder.path() / "lab.mien");
  models.Refresh();
  EXPECT_THROW(models.Find("lab"), NotFoundError);
}

}  // namespace
}  // namespace mien

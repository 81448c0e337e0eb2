#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "tests/fuzz/targets.h"

namespace mien {
namespace {

class UntrustedInput : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(Targets, UntrustedInput,
                         testing::Values("frame", "stream", "http", "bundle", "manifest"),
                         [](const auto& target) { return target.param; });

TEST_P(UntrustedInput, IsAcceptedOrRefusedWithAnError) {
  const FuzzTarget& target = FuzzTargets().at(GetParam());
  const std::vector<std::string> seeds = target.seeds();
  for (const std::string& seed : seeds) EXPECT_TRUE(target.run(seed));
  int refused = 0;
  EXPECT_TRUE(rc::check([&] {
    std::string bytes = *rc::gen::elementOf(seeds);
    for (int changes = *rc::gen::inRange(1, 8); changes > 0; --changes) {
      bytes[*rc::gen::inRange<size_t>(0, bytes.size())] =
          *rc::gen::resize(100, rc::gen::arbitrary<char>());
    }
    refused += static_cast<int>(!target.run(bytes));
  }));
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace mien

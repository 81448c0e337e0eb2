#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace mien {

// Runs a test once with each instruction set that the kernels have and this CPU can run.
class OnEachCpuTarget : public testing::TestWithParam<int64_t> {
 public:
  static auto Targets() { return testing::ValuesIn(hwy::SupportedAndGeneratedTargets()); }
  static std::string NameOf(const testing::TestParamInfo<int64_t>& target) {
    return hwy::TargetName(target.param);
  }

 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace mien

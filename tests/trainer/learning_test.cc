#include <gtest/gtest.h>

#include <random>

#include "tests/support/scenes.h"
#include "trainer/data/feature_store.h"
#include "trainer/learn/calibration.h"
#include "trainer/learn/linear_models.h"
#include "trainer/learn/metrics.h"
#include "trainer/learn/sampling.h"
#include "trainer/reduce/pca.h"
#include "trainer/reduce/solvers.h"

namespace mien {
namespace {

TEST(Calibration, RecoversTheTrueLogOdds) {
  cv::RNG rng(1);
  std::vector<float> scores(20'000);
  std::vector<int> classes;
  for (float& score : scores) {
    score = static_cast<float>(rng.gaussian(1));
    classes.push_back(static_cast<int>(rng.uniform(0.0F, 1.0F) < ToProbability(3 * score - 2)));
  }
  const Calibration calibration = FitCalibration(scores, classes);
  EXPECT_NEAR(calibration.slope, 3, 0.15);
  EXPECT_NEAR(calibration.intercept, -2, 0.15);
}

TEST(Intensity, FollowsANoisyRampAndNeverFalls) {
  std::mt19937 random(1);
  std::vector<float> log_odds(2000);
  std::vector<float> intensities;
  for (float& value : log_odds) {
    value = std::uniform_real_distribution(-5.0F, 5.0F)(random);
    intensities.push_back(std::normal_distribution(std::max(0.0F, value), 0.3F)(random));
  }
  ActionUnit unit;
  FitIntensity(log_odds, intensities, unit);
  EXPECT_TRUE(std::ranges::is_sorted(unit.knot_intensities));
  EXPECT_NEAR(unit.Intensity(-3), 0, 0.15);
  EXPECT_NEAR(unit.Intensity(3), 3, 0.15);
}

TEST(Agreement, IgnoresAConstantOffsetButCountsItAsError) {
  const Agreement agreement =
      CompareIntensities(std::array{0.0F, 1.0F, 4.0F}, std::array{1.0F, 2.0F, 5.0F});
  EXPECT_NEAR(agreement.icc, 1, 1e-9);
  EXPECT_NEAR(agreement.mean_absolute_error, 1, 1e-9);
}

TEST(Svm, ScoresClassOneHigherWhicheverComesFirst) {
  for (const int first : {0, 1}) {
    // More features than samples, which takes the way through their span.
    Matrix x = Matrix::Random(40, 100);
    std::vector<int> classes(40);
    for (int i = 0; i < 40; ++i) x(i, 0) += 4 * static_cast<float>(classes[i] = (i + first) % 2);
    const Matrix scores =
        Projection{.step = FitSvms(x, classes, std::array{1.0, 100.0})}.ApplyStep(x);
    for (int i = 0; i < 40; ++i) EXPECT_EQ((scores.row(i).array() > 0).count(), 2 * classes[i]);
  }
}

TEST(Sampling, KeepsTheRareClassWhole) {
  std::vector<int> classes(1000);
  std::fill_n(classes.begin() + 500, 20, 1);
  const std::vector<int> kept = Pick(classes, StratifiedSample(classes, 100, MakeRng(1, 1)));
  EXPECT_EQ(kept.size(), 100);
  EXPECT_EQ(std::ranges::count(kept, 1), 20);
}

TEST(Eigenpairs, WorkPastTheSizeWhereLapacksWorkspaceQueryRounds) {
  constexpr int kSize = 4100;
  const Eigenpairs pairs =
      TopEigenpairs(Eigen::VectorXf::LinSpaced(kSize, 1, kSize).asDiagonal(), 500);
  EXPECT_FLOAT_EQ(pairs.values[499], kSize - 499);
}

TEST(FeatureStore, KeepsWholeRecordsAndForgetsATornOne) {
  const ScratchFolder folder;
  const Path path = folder.path() / "a.features";
  const std::string first(64, 'a');
  const std::string second(64, 'b');
  {
    FeatureStore store(path, 3, true);
    store.Add(first, 0, std::array{1.0F, 2.0F, 3.0F});
    store.Add(second, 0, std::array{4.0F, 5.0F, 6.0F});
  }
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  FeatureStore store(path, 3, true);
  EXPECT_TRUE(store.Find(first));
  EXPECT_FALSE(store.Find(second));
  const int64_t added = store.Add(second, 0, std::array{7.0F, 8.0F, 9.0F}).index;
  EXPECT_EQ(store.Read(std::array{added, int64_t{0}}, {{{1, 3}}}), Matrix({{8, 9}, {2, 3}}));
}

}  // namespace
}  // namespace mien

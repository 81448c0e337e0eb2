#include <gmock/gmock.h>

#include "core/model/bundle.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

// The default bundle with one classifier behind a selection and two linear maps.
Bundle UnfoldedBundle() {
  Bundle bundle = ReadBundle(DefaultBundlePath());
  Projection::Pointer chain = Projection::Chain({}, Selection{{{5, 105}, {150, 250}}});
  chain = Projection::Chain(chain, LinearMap{Matrix::Random(30, 200), RowVector::Random(30)});
  chain = Projection::Chain(chain, LinearMap{Matrix::Random(4, 30), RowVector::Random(4)});
  bundle.action_units.resize(2);
  bundle.classifiers = {{chain, RowVector::Random(4), 0.5F}, {chain, RowVector::Random(4), -1}};
  return bundle;
}

TEST(Scorer, GivesWhatTheUnfoldedChainGives) {
  const Bundle bundle = UnfoldedBundle();
  const Classifier& classifier = bundle.classifiers[1];
  const Matrix features = Matrix::Random(3, FeatureCount(bundle.features));
  const Eigen::VectorXf expected =
      (Project(classifier.projection, features) * classifier.weights.transpose()).array() +
      classifier.bias;
  EXPECT_TRUE(Scorer(bundle.classifiers).Score(features).col(1).isApprox(expected, 1e-4F));
}

TEST(Scorer, KernelsThatShareReferencesGiveWhatEachGivesAlone) {
  const Matrix faces = Matrix::Random(9, 5);
  const Matrix features = Matrix::Random(3, 5);
  std::vector<Classifier> classifiers;
  for (const int first : {0, 3, 1}) {
    const KernelMap map{References(faces.middleRows(first, 6)),
                        0.1F * static_cast<float>(1 + first)};
    classifiers.push_back({Projection::Chain({}, map), RowVector::Random(6)});
  }
  const Matrix scores = Scorer(classifiers).Score(features);
  for (Index i = 0; i < scores.cols(); ++i) {
    const Eigen::VectorXf alone =
        Project(classifiers[i].projection, features) * classifiers[i].weights.transpose();
    EXPECT_TRUE(scores.col(i).isApprox(alone, 1e-4F));
  }
}

TEST(Bundle, KeepsEverythingAndStoresASharedProjectionOnce) {
  const std::string bytes = SerializeBundle(UnfoldedBundle());
  const Bundle read = ParseBundle(bytes);
  EXPECT_EQ(SerializeBundle(read), bytes);
  EXPECT_EQ(read.classifiers[0].projection, read.classifiers[1].projection);
}

TEST(Bundle, DamageIsRefusedWithTheReason) {
  const std::string bytes = ReadFile(DefaultBundlePath());
  const auto failure = [](const std::string& damaged) {
    return FailureOf([&] { ParseBundle(damaged); });
  };
  std::string flipped = bytes;
  flipped[bytes.size() / 2] ^= 1;
  EXPECT_THAT(failure(flipped), testing::HasSubstr("checksum"));
  EXPECT_THAT(failure(bytes.substr(0, bytes.size() / 2)), testing::HasSubstr("cut short"));
  EXPECT_THAT(failure(ReadFile(kHopperFile)), testing::HasSubstr("not a"));
  std::string newer = bytes;
  newer[bytes.find("MIEN") + 5] = 99;
  EXPECT_THAT(failure(newer), testing::HasSubstr("99"));
}

TEST(Bundle, PartsThatDoNotFitAreRefused) {
  Bundle bundle = UnfoldedBundle();
  bundle.classifiers[0].weights = RowVector::Zero(5);
  EXPECT_NE(FailureOf([&] { ParseBundle(SerializeBundle(bundle)); }), "");
}

TEST(Bundle, HoldsEveryRule) {
  ASSERT_EQ(Rules::Fields().size() * sizeof(float), sizeof(Rules));
  Bundle bundle = UnfoldedBundle();
  for (const Rules::Field& field : Rules::Fields()) bundle.faces.rules.*field.value = field.most;
  const Rules read = ParseBundle(SerializeBundle(bundle)).faces.rules;
  for (const Rules::Field& field : Rules::Fields())
    EXPECT_EQ(read.*field.value, field.most) << field.name;
  bundle.faces.rules.most_passes = 1e6;
  EXPECT_THAT(FailureOf([&] { ParseBundle(SerializeBundle(bundle)); }),
              testing::HasSubstr("most_passes"));
}

TEST(DefaultBundle, IsSmallAndKeepsTheReleasedUnits) {
  EXPECT_LT(std::filesystem::file_size(DefaultBundlePath()), 10'000'000);
  std::vector<int> numbers;
  for (const ActionUnit& unit : DefaultModel()->action_units()) {
    numbers.push_back(unit.number);
    // Fewer positives than that say little.
    EXPECT_TRUE(unit.accuracy.positives < 10 || unit.accuracy.auc_low >= 0.8F) << unit.number;
  }
  EXPECT_THAT(numbers, testing::IsSupersetOf(
                           {1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 18, 20, 24, 25, 26, 28, 43}));
}

}  // namespace
}  // namespace mien

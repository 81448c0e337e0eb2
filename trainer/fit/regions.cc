#include "trainer/fit/regions.h"

#include "core/base/error.h"

namespace mien {
namespace {

// Descriptors overlap, so they skip some landmarks that shape features use.
const recipe::Recipe& BuiltInRegions() {
  static const recipe::Recipe kRegions = ParseRecipe(R"(
    region {
      name: "upper"
      landmarks: [17, 19, 21, 22, 24, 26, 27, 28, 36, 37, 38, 39, 41, 42, 43, 44, 45, 46]
      point: [{from: 21 to: 22 along: 0.5},                                # between the brows
              {from: 41 to: 19 along: 1.6}, {from: 46 to: 24 along: 1.6},  # forehead
              {from: 29 to: 27 along: 2.1},
              {from: 36 to: 0 along: 0.5}, {from: 45 to: 16 along: 0.5},   # crow's feet
              {from: 41 to: 48 along: 0.3}, {from: 46 to: 54 along: 0.3}]  # cheeks
    }
    region {
      name: "upper" features: SHAPE
      landmarks: [18, 20, 23, 25, 40, 47]
    }
    region {
      name: "lower"
      landmarks: [6, 8, 10, 29, 31, 33, 35, 48, 49, 51, 53, 54, 55, 57, 59, 62, 66]
      point: [{from: 31 to: 2 along: 0.35}, {from: 35 to: 14 along: 0.35},  # cheeks
              {from: 48 to: 3 along: 0.4}, {from: 54 to: 13 along: 0.4},
              {from: 48 to: 6 along: 0.5}, {from: 54 to: 10 along: 0.5},    # chin
              {from: 57 to: 8 along: 0.5}]
    }
    region {
      name: "lower" features: SHAPE
      landmarks: [4, 12, 50, 52, 56, 58, 60, 61, 63, 64, 65, 67]
    })");
  return kRegions;
}

bool IsUpperFace(int unit) { return unit <= 7 || (unit >= 41 && unit <= 46); }

void AddBlocks(const recipe::Recipe& recipe, const std::string& name, int feature,
               std::set<FeatureBlock>& blocks) {
  const auto kind = static_cast<FeatureKind>(feature);
  if (kind == FeatureKind::kLearned) blocks.insert({kind});
  for (const recipe::Region& region : recipe.region()) {
    if (kind == FeatureKind::kLearned || region.name() != name ||
        (!region.features().empty() && std::ranges::count(region.features(), feature) == 0)) {
      continue;
    }
    for (const uint32_t landmark : region.landmarks()) {
      blocks.insert({kind, {static_cast<int>(landmark)}});
    }
    for (const recipe::Point& point : region.point()) {
      blocks.insert(
          {kind, {static_cast<int>(point.from()), static_cast<int>(point.to()), point.along()}});
    }
  }
}

}  // namespace

std::set<FeatureBlock> BlocksFor(const recipe::Recipe& recipe, const recipe::Method& method,
                                 int unit) {
  const std::string& name = method.region();
  const bool own = std::ranges::count(recipe.region(), name, &recipe::Region::name) > 0;
  std::vector<std::string> parts = {name};
  if (!own && name == "whole") parts = {"upper", "lower"};
  if (!own && name == "paper") parts = {IsUpperFace(unit) ? "upper" : "lower"};
  std::set<FeatureBlock> blocks;
  for (const int feature : method.features()) {
    for (const std::string& part : parts)
      AddBlocks(own ? recipe : BuiltInRegions(), part, feature, blocks);
  }
  if (blocks.empty()) {
    throw Error(R"(the region "{}" {})", name,
                own ? "has no points for the method's features"
                    : "is not whole, upper, lower, paper or one of the recipe's own");
  }
  return blocks;
}

}  // namespace mien

#pragma once

#include <compare>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/projection.h"

namespace mien {

// Any number of recipe.proto's Reduction. The two that are named need no fitting of their own after
// the PCA that all share. All else about each is in the table in reductions.cc.
enum class Reduction : uint8_t { kNone = 1, kPca = 2 };

std::vector<Reduction> AllReductions();
// "none, pca, ..."
std::string ReductionNames();
std::string_view Name(Reduction reduction);
// Throws for an unknown name.
Reduction ParseReduction(std::string_view name);

bool IsSupervised(Reduction reduction);
// Whether it compares every pair of samples.
bool IsPairwise(Reduction reduction);
// Whether it is linear, and so can be folded into a classifier.
bool Folds(Reduction reduction);

// The field of recipe.proto's Method that matters most to a reduction, and values worth trying.
struct MainSetting {
  std::string field;
  std::vector<double> values;
};
const MainSetting& MainSettingOf(Reduction reduction);

// recipe.proto describes the fields.
struct ReductionOptions {
  auto operator<=>(const ReductionOptions&) const = default;

  Reduction method = Reduction::kPca;
  int dims = 100;
  int neighbours = 12;
  double kernel_scale = 1;
  double shrinkage = 1;
  double alpha = 0.5;
};

// Fits the reduction to the rows of `samples`, which are the output of `input`, and returns it
// chained to that. `classes` count from 0; unsupervised methods ignore them. There may be fewer
// dimensions than asked for: LDA and KDA give one less than there are classes.
// docs/reductions.md has the definitions.
Projection::Pointer FitReduction(Projection::Pointer input, Matrix samples,
                                 std::span<const int> classes, const ReductionOptions& options);

}  // namespace mien

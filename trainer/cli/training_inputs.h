#pragma once

#include "core/model/bundle.h"
#include "core/model/model.h"
#include "trainer/cli/commands.h"
#include "trainer/fit/recipe.h"

namespace mien {

// The recipe file, if any, with what the flags override.
inline recipe::Recipe LoadRecipe(const TrainingArguments& arguments) {
  recipe::Recipe recipe =
      arguments.recipe.empty() ? recipe::Recipe() : ReadRecipe(arguments.recipe);
  if (arguments.seed) recipe.set_seed(*arguments.seed);
  if (arguments.units.empty()) return recipe;
  const auto listed = recipe.action_unit();
  recipe.clear_action_unit();
  for (const int number : ParseActionUnits(arguments.units)) {
    recipe::ActionUnit& unit = *recipe.add_action_unit();
    const auto own = std::ranges::find(listed, number, &recipe::ActionUnit::number);
    if (own != listed.end()) unit = *own;
    unit.set_number(number);
  }
  return recipe;
}

inline FaceModel LoadFaceModel(const TrainingArguments& arguments) {
  return ReadBundle(arguments.landmarks.empty() ? DefaultBundlePath() : arguments.landmarks).faces;
}

}  // namespace mien

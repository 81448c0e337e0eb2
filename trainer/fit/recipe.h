#pragma once

#include "core/base/files.h"
#include "mien/v1/recipe.pb.h"

namespace mien {

namespace recipe = v1::recipe;

// Both throw, naming the line or the field at fault.
recipe::Recipe ParseRecipe(std::string_view text);
recipe::Recipe ReadRecipe(const Path& path);

std::string RecipeText(const recipe::Recipe& recipe);

// The AU's own method laid over the recipe's, with the default features and values of C filled in.
recipe::Method MethodFor(const recipe::Recipe& recipe, int unit);

}  // namespace mien

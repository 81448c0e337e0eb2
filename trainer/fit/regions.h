#pragma once

#include <set>

#include "core/face/face_features.h"
#include "trainer/fit/recipe.h"

namespace mien {

// The method's features at the points of its region. Throws if there is no such region.
std::set<FeatureBlock> BlocksFor(const recipe::Recipe& recipe, const recipe::Method& method,
                                 int unit);

}  // namespace mien

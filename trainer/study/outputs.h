#pragma once

#include "trainer/study/study.h"

namespace mien {

// A row for each approach.
std::string ResultsTable(const Study& study);

// A row for each test sample and AU, with each approach's probability.
void WritePredictions(const Dataset& dataset, const Study& study, const Path& path);

// The AU's approach with the best mean inner AUC, or null if none could be fitted.
const PooledResult* Recommend(const Study& study, int unit, bool must_fold);

// The recommended method of each AU, as `fit` takes it.
std::string WinnersRecipe(const Study& study, bool must_fold);

// Empty unless the learned features have seen some of the faces.
std::string SeenFacesWarning(const Dataset& dataset);

std::string ReportPage(const Dataset& dataset, const Study& study);

}  // namespace mien

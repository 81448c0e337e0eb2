#include "trainer/study/contenders.h"

#include "core/base/error.h"

namespace mien {
namespace {

// The one setting that matters most to each reduction, unless the recipe fixes it.
std::vector<recipe::Method> SettingsToTry(const recipe::Method& base) {
  std::vector<recipe::Method> methods;
  const auto vary = [&](bool fixed, auto set, const auto& values) {
    if (fixed) return;
    for (const auto value : values) (methods.emplace_back(base).*set)(value);
  };
  using recipe::Method;
  switch (base.reduction()) {
    case recipe::KPCA: vary(base.has_dims(), &Method::set_dims, std::array{100U, 400U}); break;
    case recipe::LLE:
      vary(base.has_neighbours(), &Method::set_neighbours, std::array{12U, 48U});
      break;
    case recipe::LPP:
    case recipe::LSDA: vary(base.has_dims(), &Method::set_dims, std::array{30U, 100U}); break;
    case recipe::LDA:
      vary(base.has_shrinkage(), &Method::set_shrinkage, std::array{0.3, 3.0, 30.0});
      break;
    case recipe::KDA:
      vary(base.has_shrinkage(), &Method::set_shrinkage, std::array{0.1, 3.0});
      break;
    default: break;
  }
  if (methods.empty()) methods.push_back(base);
  return methods;
}

}  // namespace

std::string Contender::Label() const { return fmt::format("{}_{}", features, Name(reduction)); }

StudyPlan PlanStudy(recipe::Recipe recipe, const std::vector<int>& units,
                    const std::vector<std::string>& feature_sets,
                    const std::vector<Reduction>& reductions) {
  if (!recipe.has_folds()) recipe.set_folds(3);
  if (!recipe.method().has_region()) recipe.mutable_method()->set_region("paper");
  if (recipe.method().c().empty()) {
    for (const double c : {3, 30, 300, 3000}) recipe.mutable_method()->add_c(c);
  }
  StudyPlan plan{std::move(recipe)};
  for (const int unit : units) {
    for (const std::string& features : feature_sets) {
      for (const Reduction reduction : reductions) {
        recipe::Method base = MethodFor(plan.recipe, unit);
        base.clear_features();
        base.add_features(features == "gabor" ? recipe::GABOR : recipe::SIFT);
        base.set_reduction(static_cast<recipe::Reduction>(reduction));
        Contender& contender = plan.contenders.emplace_back(Contender{unit, features, reduction});
        for (recipe::Method& method : SettingsToTry(base)) {
          contender.candidates.push_back(static_cast<int>(plan.candidates.size()));
          plan.candidates.push_back({unit, std::move(method)});
        }
      }
    }
  }
  return plan;
}

}  // namespace mien

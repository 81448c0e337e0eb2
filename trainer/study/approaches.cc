#include "trainer/study/approaches.h"

#include "core/base/error.h"

namespace mien {
namespace {

// The one setting that matters most to each reduction, unless the recipe fixes it.
std::vector<recipe::Method> SettingsToTry(const recipe::Method& base) {
  const MainSetting& setting = MainSettingOf(static_cast<Reduction>(base.reduction()));
  const auto* field = recipe::Method::descriptor()->FindFieldByName(setting.field);
  const auto& fields = *recipe::Method::GetReflection();
  if (field == nullptr || fields.HasField(base, field)) return {base};
  std::vector<recipe::Method> methods;
  for (const double value : setting.values) {
    recipe::Method& method = methods.emplace_back(base);
    field->type() == google::protobuf::FieldDescriptor::TYPE_DOUBLE
        ? fields.SetDouble(&method, field, value)
        : fields.SetUInt32(&method, field, static_cast<uint32_t>(value));
  }
  return methods;
}

// A table of one's own features stands in for SIFT.
recipe::Feature FeatureNamed(const std::string& name) {
  recipe::Feature feature = recipe::SIFT;
  recipe::Feature_Parse(InCapitals(name), &feature);
  return feature;
}

}  // namespace

std::string InCapitals(std::string_view name) {
  std::string capitals(name);
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
  return capitals;
}

std::string Approach::Label() const { return fmt::format("{}_{}", features, Name(reduction)); }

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
        base.add_features(FeatureNamed(features));
        base.set_reduction(static_cast<recipe::Reduction>(reduction));
        Approach& approach = plan.approaches.emplace_back(Approach{unit, features, reduction});
        for (recipe::Method& method : SettingsToTry(base)) {
          approach.candidates.push_back(static_cast<int>(plan.candidates.size()));
          plan.candidates.push_back({unit, std::move(method)});
        }
      }
    }
  }
  return plan;
}

}  // namespace mien

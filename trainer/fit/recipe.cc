#include "trainer/fit/recipe.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <set>

#include "common/json_text.h"
#include "core/base/error.h"
#include "core/face/shape.h"

namespace mien {
namespace {

class FirstParseError : public google::protobuf::io::ErrorCollector {
 public:
  void AddError(int line, int /*column*/, const std::string& message) override {
    if (text.empty()) text = fmt::format("line {}: {}", line + 1, message);
  }

  std::string text;
};

void CheckRange(const char* field, double value, double least, double most) {
  if (std::isnan(value) || value < least || value > most) {
    throw Error("{} is {}, but must be from {} to {}", field, value, least, most);
  }
}

void CheckMethod(const recipe::Method& method) {
  CheckRange("energy", method.energy(), 0.01, 1);
  CheckRange("pca_dims", method.pca_dims(), 0, 10'000);
  CheckRange("dims", method.dims(), 1, 10'000);
  CheckRange("neighbours", method.neighbours(), 1, 1000);
  CheckRange("kernel_scale", method.kernel_scale(), 1e-3, 1e3);
  CheckRange("shrinkage", method.shrinkage(), 0, 1e6);
  CheckRange("least_threshold", method.least_threshold(), 0, 0.99);
  CheckRange("alpha", method.alpha(), 0, 1);
  CheckRange("max_references", method.max_references(), 10, 20'000);
  for (const double c : method.c()) CheckRange("c", c, 1e-6, 1e9);
  for (const double share : method.network_share()) CheckRange("network_share", share, 0, 1);
}

void CheckRecipe(const recipe::Recipe& recipe) {
  // Protobuf would write it into the bundle, and then refuse to read that.
  if (!IsUtf8(recipe.description())) throw Error("its description is not UTF-8; save it as UTF-8");
  CheckRange("folds", recipe.folds(), 2, 100);
  CheckRange("degraded_copies", recipe.degraded_copies(), 0, 100);
  CheckRange("min_auc", recipe.min_auc(), 0, 1);
  CheckMethod(recipe.method());
  std::set<uint32_t> numbers;
  for (const recipe::ActionUnit& unit : recipe.action_unit()) {
    CheckRange("an action_unit's number", unit.number(), 1, 99);
    if (!numbers.insert(unit.number()).second) throw Error("AU {} is listed twice", unit.number());
    CheckMethod(unit.method());
  }
  for (const recipe::Region& region : recipe.region()) {
    for (const uint32_t landmark : region.landmarks()) {
      CheckRange("a region's landmark", landmark, 0, kLandmarks - 1);
    }
    for (const recipe::Point& point : region.point()) {
      CheckRange("a point's landmark", std::max(point.from(), point.to()), 0, kLandmarks - 1);
      CheckRange("along", point.along(), -4, 4);
    }
  }
}

}  // namespace

recipe::Recipe ParseRecipe(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw Error("it is not UTF-8 text");
  std::string lines(WithoutBom(text));
  // To Protobuf a carriage return does not end a comment.
  if (lines.find('\n') == std::string::npos) std::ranges::replace(lines, '\r', '\n');
  FirstParseError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  recipe::Recipe recipe;
  if (!parser.ParseFromString(lines, &recipe)) throw Error("{}", error.text);
  CheckRecipe(recipe);
  return recipe;
}

recipe::Recipe ReadRecipe(const Path& path) {
  const std::string text = ReadFile(path);
  try {
    return ParseRecipe(text);
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

std::string RecipeText(const recipe::Recipe& recipe) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);
  std::string text;
  printer.PrintToString(recipe, &text);
  return text;
}

recipe::Method MethodFor(const recipe::Recipe& recipe, int unit) {
  recipe::Method method = recipe.method();
  for (const recipe::ActionUnit& listed : recipe.action_unit()) {
    if (static_cast<int>(listed.number()) != unit) continue;
    if (!listed.method().features().empty()) method.clear_features();
    if (!listed.method().c().empty()) method.clear_c();
    if (!listed.method().network_share().empty()) method.clear_network_share();
    method.MergeFrom(listed.method());
  }
  if (method.features().empty()) {
    method.add_features(recipe::SIFT);
    method.add_features(recipe::SHAPE);
  }
  if (method.c().empty()) {
    for (const double c : {3, 10, 30, 100, 300, 1000}) method.add_c(c);
  }
  return method;
}

}  // namespace mien

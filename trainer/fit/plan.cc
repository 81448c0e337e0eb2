#include "trainer/fit/plan.h"

#include "common/console.h"
#include "core/base/error.h"
#include "core/model/action_unit.h"
#include "trainer/fit/regions.h"

namespace mien {
namespace {

// Empty if there are enough.
std::string LackOfLabels(const Manifest& manifest, int unit) {
  constexpr int kLeastRows = 5;
  const auto labels = manifest.units.find(unit);
  if (labels == manifest.units.end()) return "the manifest has no column for it";
  for (const int present : {1, 0}) {
    std::set<int> subjects;
    int rows = 0;
    for (size_t i = 0; i < manifest.rows.size(); ++i) {
      if (labels->second.present[i] != present) continue;
      subjects.insert(manifest.rows[i].subject);
      ++rows;
    }
    if (rows < kLeastRows || subjects.size() < 2) {
      return fmt::format("it has {} {} from {} subjects, and needs {} from 2", rows,
                         present == 1 ? "positives" : "negatives", subjects.size(), kLeastRows);
    }
  }
  return {};
}

}  // namespace

Selection Select(const FeatureLayout& layout, const std::set<FeatureBlock>& wanted) {
  Selection selection;
  int at = 0;
  for (const FeatureBlock& block : layout) {
    if (wanted.contains(block)) selection.Append({at, at + block.size()});
    at += block.size();
  }
  return selection;
}

std::vector<int> ChooseUnits(const recipe::Recipe& recipe, const Manifest& manifest) {
  if (manifest.subjects.size() < 2) {
    throw Error("the manifest has one subject, and a model can only be checked on another");
  }
  std::set<int> units;
  for (const recipe::ActionUnit& listed : recipe.action_unit()) {
    const auto unit = static_cast<int>(listed.number());
    if (const std::string lack = LackOfLabels(manifest, unit); !lack.empty()) {
      throw Error("{} cannot be trained: {}", ActionUnitCode(unit), lack);
    }
    units.insert(unit);
  }
  if (units.empty()) {
    for (const auto& [unit, labels] : manifest.units) {
      if (const std::string lack = LackOfLabels(manifest, unit); lack.empty()) {
        units.insert(unit);
      } else {
        Say(fmt::format("{} is left out of the training: {}", ActionUnitCode(unit), lack));
      }
    }
  }
  if (units.empty()) throw Error("no AU of the manifest has enough labels");
  return {units.begin(), units.end()};
}

ExtractionOptions PlanExtraction(const recipe::Recipe& recipe, std::vector<Candidate>& candidates,
                                 int threads, FeatureLayout first) {
  std::set<FeatureBlock> all;
  for (const Candidate& candidate : candidates) {
    all.merge(BlocksFor(recipe, candidate.method, candidate.unit));
    if (!candidate.method.network_share().empty()) all.insert(NetworkScore(candidate.unit));
  }
  for (const FeatureBlock& block : first) all.erase(block);
  FeatureLayout layout = std::move(first);
  layout.insert(layout.end(), all.begin(), all.end());
  for (Candidate& candidate : candidates) {
    candidate.selection = Select(layout, BlocksFor(recipe, candidate.method, candidate.unit));
  }
  return {.layout = layout,
          .mirror = recipe.mirror(),
          .degraded_copies = static_cast<int>(recipe.degraded_copies()),
          .seed = recipe.seed(),
          .threads = threads};
}

std::vector<std::vector<int>> GroupCandidates(const std::vector<Candidate>& candidates) {
  std::map<std::tuple<Selection, double, uint32_t>, std::vector<int>> sharing;
  for (int i = 0; i < std::ssize(candidates); ++i) {
    const recipe::Method& method = candidates[i].method;
    sharing[{candidates[i].selection, method.energy(), method.pca_dims()}].push_back(i);
  }
  std::vector<std::vector<int>> groups;
  groups.reserve(sharing.size());
  for (auto& [key, group] : sharing) groups.push_back(std::move(group));
  return groups;
}

}  // namespace mien

#include "trainer/data/dataset.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/sha256.h"

namespace mien {

Matrix Dataset::Read(std::span<const int> indices, const Selection& selection) const {
  std::vector<int64_t> records;
  records.reserve(indices.size());
  for (const int index : indices) records.push_back(samples[index].record);
  return store->Read(records, selection);
}

size_t Dataset::CountSeen() const {
  return std::ranges::count_if(samples,
                               [](const Sample& one) { return one.is_seen && !one.is_copy; });
}

std::unique_ptr<FeatureStore> StoreOptions::Open(const std::string& settings, Index columns) const {
  const std::string name = keep ? Sha256(settings).substr(0, 24) : std::to_string(getpid());
  return std::make_unique<FeatureStore>(folder / (name + ".features"), columns, keep);
}

}  // namespace mien

#include "core/model/kernel_bank.h"

#include <string_view>
#include <unordered_map>

namespace mien {

KernelBank::KernelBank(const std::vector<const KernelMap*>& maps) {
  std::unordered_map<std::string_view, int> places;
  for (const KernelMap* map : maps) {
    Kernel& kernel = kernels_.emplace_back(Kernel{.gamma = map->gamma});
    for (const auto& row : map->references.rows().rowwise()) {
      const std::string_view bytes(reinterpret_cast<const char*>(row.data()),
                                   sizeof(float) * row.size());
      kernel.references.push_back(places.emplace(bytes, places.size()).first->second);
    }
  }
  Matrix distinct(places.size(), maps.front()->references.rows().cols());
  for (const auto& [bytes, place] : places) {
    bytes.copy(reinterpret_cast<char*>(distinct.row(place).data()), bytes.size());
  }
  references_ = References(std::move(distinct));
}

std::vector<Matrix> KernelBank::Apply(const Matrix& rows) const {
  const Matrix distances = references_.SquaredDistances(rows);
  std::vector<Matrix> outputs;
  outputs.reserve(kernels_.size());
  for (const Kernel& kernel : kernels_) {
    outputs.push_back(GaussianKernel(distances(Eigen::all, kernel.references), kernel.gamma));
  }
  return outputs;
}

}  // namespace mien

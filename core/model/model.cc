#include "core/model/model.h"

#include <dlfcn.h>

#include "core/base/error.h"
#include "core/model/bundle.h"

namespace mien {

Model::Handle Model::Read(const Path& path) {
  Bundle bundle = ReadBundle(path);
  if (bundle.action_units.empty()) {
    throw Error("{} holds what finds faces and no AUs; give it to `mien-train fit --landmarks`",
                path.string());
  }
  return std::make_shared<const Model>(path.stem().string(), std::move(bundle));
}

Model::Model(std::string name, Bundle bundle)
    : name_(std::move(name)),
      checksum_(std::move(bundle.checksum)),
      description_(std::move(bundle.description)),
      faces_(std::move(bundle.faces)),
      features_(std::move(bundle.features)),
      action_units_(std::move(bundle.action_units)),
      scorer_(std::make_shared<const Scorer>(bundle.classifiers)) {}

std::vector<float> Model::LogOdds(const cv::Mat1b& image, const FaceFit& fit) const {
  thread_local Matrix features;
  features.resize(1, FeatureCount(features_));
  ExtractFeatures(features_, faces_, image, fit,
                  {features.data(), static_cast<size_t>(features.size())});
  const Matrix scores = scorer_->Score(features);
  return {scores.data(), scores.data() + scores.size()};
}

Path DefaultModelFolder() {
  Dl_info holder{};
  dladdr(reinterpret_cast<void*>(&DefaultBundlePath), &holder);
  const Path library = holder.dli_fname;
  const Path file = library.extension() == ".so" ? library : "/proc/self/exe";
  return std::filesystem::canonical(file).parent_path().parent_path() / "share/mien/models";
}

Path DefaultBundlePath() { return DefaultModelFolder() / "default.mien"; }

Path FindModelFile(const std::string& model) {
  if (model.empty()) return DefaultBundlePath();
  if (model.ends_with(".mien") || std::filesystem::is_regular_file(model)) return model;
  Path installed = DefaultModelFolder() / (model + ".mien");
  if (std::filesystem::exists(installed)) return installed;
  throw Error("there is no model \"{}\": no such file, and none in {}", model,
              DefaultModelFolder().string());
}

}  // namespace mien

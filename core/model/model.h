#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/face/face_features.h"
#include "core/model/action_unit.h"

namespace mien {

struct Bundle;
class Scorer;

// A bundle made ready to serve. Immutable; held by shared handles, on any thread.
class Model {
 public:
  using Handle = std::shared_ptr<const Model>;

  // Named after the file.
  static Handle Read(const Path& path);

  Model(std::string name, Bundle bundle);

  // One for each of action_units().
  std::vector<float> LogOdds(const cv::Mat1b& image, const FaceFit& fit) const;

  const std::string& name() const { return name_; }
  const std::string& checksum() const { return checksum_; }
  const std::string& description() const { return description_; }
  const FaceModel& faces() const { return faces_; }
  const std::vector<ActionUnit>& action_units() const { return action_units_; }

 private:
  std::string name_;
  std::string checksum_;
  std::string description_;
  FaceModel faces_;
  FeatureLayout features_;
  std::vector<ActionUnit> action_units_;
  std::shared_ptr<const Scorer> scorer_;
};

// share/mien/models beside the folder of the program or Python module that holds the engine.
Path DefaultModelFolder();
Path DefaultBundlePath();
// The file that a user means: this path, or else the model of this name in the default folder.
Path FindModelFile(const std::string& model);

}  // namespace mien

#include "tests/support/scenes.h"

#include <opencv2/imgproc.hpp>

#include "core/base/error.h"
#include "core/demux/frame_reader.h"

namespace mien {

cv::Mat1b Scene(const std::vector<Placing>& placings, cv::Size size) {
  struct Photo {
    cv::Mat1b pixels;
    cv::Point2f centre;
    float width;
  };
  static const std::array<Photo, 2> kPhotos = {
      {{ReadPicture(kAstronautFile).pixels.clone(), {225, 133}, 90},
       {ReadPicture(kHopperFile).pixels.clone(), {265, 250}, 182}}};
  cv::Mat1b scene(size, 110);
  for (const Placing& placing : placings) {
    const Photo& photo = kPhotos[static_cast<int>(placing.sitter)];
    cv::Mat1d map =
        cv::getRotationMatrix2D(photo.centre, -placing.roll_deg, placing.width / photo.width);
    map(0, 2) += placing.centre.x - photo.centre.x;
    map(1, 2) += placing.centre.y - photo.centre.y;
    cv::Mat1b placed;
    cv::warpAffine(photo.pixels, placed, map, size);
    cv::Mat1b head(size, 0);
    cv::circle(head, placing.centre, cvRound(1.1 * placing.width), 255, cv::FILLED);
    placed.copyTo(scene, head);
  }
  return scene;
}

const Model::Handle& DefaultModel() {
  static const Model::Handle kModel = Model::Read(DefaultBundlePath());
  return kModel;
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "mien-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make {}", name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string FailureOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return {};
}

}  // namespace mien

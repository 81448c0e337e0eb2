#pragma once

#include "core/face/shape.h"
#include "core/media/frame.h"
#include "core/model/model.h"

// Real faces from Debian's packages, placed where a test wants them.
namespace mien {

inline constexpr const char* kAstronautFile =
    "/usr/lib/python3/dist-packages/imageio/resources/images/astronaut.png";
inline constexpr const char* kHopperFile =
    "/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg";

enum class Sitter : uint8_t { kAstronaut, kHopper };

struct Placing {
  Sitter sitter = Sitter::kAstronaut;
  cv::Point2f centre = {320, 240};
  // From jaw to jaw.
  float width = 120;
  float roll_deg = 0;
};

// Heads on a plain background.
cv::Mat1b Scene(const std::vector<Placing>& placings, cv::Size size = {640, 480});

const Model::Handle& DefaultModel();

// Removed with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

// The message of the exception that `action` throws, or empty.
std::string FailureOf(const std::function<void()>& action);

}  // namespace mien

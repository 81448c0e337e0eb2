#include "trainer/landmarks/frontal_detector.h"

#include <dlib/image_processing/frontal_face_detector.h>

#include <sstream>

namespace mien {

FaceDetector MakeFrontalDetector() {
  std::ostringstream stream;
  serialize(dlib::get_frontal_face_detector(), stream);
  return FaceDetector(stream.str());
}

}  // namespace mien

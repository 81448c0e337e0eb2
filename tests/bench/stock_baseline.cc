// The yardstick: what one writes with the libraries as they come. For each frame, dlib's detector,
// dlib's 68 landmarks and OpenCV's SIFT at 49 of them. Prints the frames, faces and CPU seconds.

#include <dlib/image_processing/frontal_face_detector.h>
#include <dlib/image_processing/shape_predictor.h>
#include <dlib/opencv/cv_image.h>

#include <opencv2/features2d.hpp>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/demux/frame_reader.h"

namespace {

void RunBaseline(const char* video, int most_frames) {
  cv::setNumThreads(0);
  dlib::frontal_face_detector detector = dlib::get_frontal_face_detector();
  dlib::shape_predictor predictor;
  dlib::deserialize("/usr/share/dlib/shape_predictor_68_face_landmarks.dat") >> predictor;
  const cv::Ptr<cv::SIFT> sift = cv::SIFT::create();
  mien::Demuxer demuxer(video);
  mien::FrameReader reader(demuxer);
  int frames = 0;
  int faces = 0;
  const double start = mien::ThreadCpuSeconds();
  for (std::optional<mien::Frame> frame = reader.Next(); frame && frames < most_frames;
       frame = reader.Next()) {
    ++frames;
    const dlib::cv_image<uint8_t> image(frame->pixels);
    for (const dlib::rectangle& box : detector(image)) {
      const dlib::full_object_detection shape = predictor(image, box);
      std::vector<cv::KeyPoint> points;
      for (size_t i = 17; i < shape.num_parts(); ++i) {
        if (i == 60 || i == 64) continue;
        points.emplace_back(cv::Point2l(shape.part(i).x(), shape.part(i).y()),
                            static_cast<float>(box.width()) / 24, 0);
      }
      cv::Mat descriptors;
      sift->compute(frame->pixels, points, descriptors);
      faces += static_cast<int>(descriptors.rows == 49);
    }
  }
  fmt::print("{} {} {}\n", frames, faces, mien::ThreadCpuSeconds() - start);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: stock_baseline VIDEO MOST_FRAMES");
  RunBaseline(argv[1], std::stoi(argv[2]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

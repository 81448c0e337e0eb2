#include "trainer/landmarks/marked_faces.h"

#include <algorithm>

#include "common/csv_reader.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/demux/frame_reader.h"
#include "trainer/learn/metrics.h"

namespace mien {

cv::Mat1b MarkedFace::ReadPixels() const {
  try {
    cv::Mat1b pixels = ReadPicture(path).pixels.clone();
    if (!cv::Rect2f({}, cv::Size2f(pixels.size())).contains(Centroid(shape))) {
      throw Error("its landmarks are outside it");
    }
    return pixels;
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

MarkedFaces ReadMarkedFaces(const Path& table) {
  CsvReader reader(table, "path");
  std::vector<size_t> columns;
  for (int i = 0; i < kLandmarks; ++i) {
    for (const char axis : {'x', 'y'})
      columns.push_back(reader.Column(fmt::format("{}_{}", axis, i)));
  }
  for (const char* angle : {"yaw_deg", "pitch_deg", "roll_deg"})
    columns.push_back(reader.Column(angle));
  const size_t path = reader.Column("path");
  const std::optional<size_t> split = reader.FindColumn("split");
  MarkedFaces faces;
  while (reader.Next()) {
    auto next = [&, column = columns.begin()]() mutable {
      return static_cast<float>(reader.RequiredNumber(*column++));
    };
    MarkedFace face{.path = reader.FilePath(path)};
    for (cv::Point2f& point : face.shape) point = {next(), next()};
    face.pose = {next(), next(), next()};
    if (cv::norm(face.shape[36] - face.shape[45]) < 10) {
      reader.Fail("the eye corners are under 10 pixels apart; landmarks must be in pixels");
    }
    const bool held_out =
        split && !reader.Text(*split).empty() && PlainName(reader.Text(*split)) != "train";
    (held_out ? faces.held_out : faces.training).push_back(std::move(face));
  }
  return faces;
}

float LandmarkError(const Shape& found, const Shape& truth) {
  constexpr int kJaw = 17;
  double sum = 0;
  for (int i = kJaw; i < kLandmarks; ++i) sum += cv::norm(found[i] - truth[i]);
  return static_cast<float>(sum / (kLandmarks - kJaw) / cv::norm(truth[36] - truth[45]));
}

LandmarkAccuracy MeasureLandmarks(const FaceModel& model, const std::vector<MarkedFace>& faces,
                                  int threads) {
  std::vector<std::optional<FaceFit>> fits(faces.size());
  ParallelFor(faces.size(), threads, [&](size_t i) {
    FaceTracker(model, {}).Update(faces[i].ReadPixels(), 0, [&](const Sighting& sighting) {
      if (!fits[i] && sighting.fit.box.contains(Centroid(faces[i].shape))) fits[i] = sighting.fit;
    });
  });
  LandmarkAccuracy accuracy;
  std::vector<double> errors;
  for (size_t i = 0; i < faces.size(); ++i) {
    const std::optional<FaceFit>& fit = fits[i];
    if (!fit) continue;
    errors.push_back(LandmarkError(fit->shape, faces[i].shape));
    if (fit->can_be_judged()) ++accuracy.judged;
    const cv::Vec3f off = cv::Vec3f(fit->yaw_deg, fit->pitch_deg, fit->roll_deg) - faces[i].pose;
    accuracy.mean_pose_error += cv::Vec3d(std::abs(off[0]), std::abs(off[1]), std::abs(off[2]));
  }
  accuracy.found = static_cast<int>(errors.size());
  accuracy.mean_error = Mean(errors);
  accuracy.median_error = Percentiles(errors, 0.001).low;
  accuracy.mean_pose_error /= static_cast<double>(errors.size());
  return accuracy;
}

}  // namespace mien

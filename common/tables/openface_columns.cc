// OpenFace's axes are the camera's: x to the picture's right, y down and z away from it, in
// millimetres. Its angles are radians about those axes.

#include <fmt/format.h>
#include <opencv2/core.hpp>

#include <algorithm>
#include <complex>
#include <numbers>

#include "common/tables/result_columns.h"

namespace mien {
namespace {

using Point = std::complex<double>;
using Triple = std::array<double, 3>;

constexpr int kFacePoints = 68;

double Radians(double degrees) { return degrees * std::numbers::pi / 180; }

Point LandmarkOf(const v1::Face& face, int index) {
  return {face.landmarks(2 * index), face.landmarks(2 * index + 1)};
}

// What OpenFace assumes when it is told nothing: 500 pixels at 640x480.
double FocalPixels(const v1::FrameResult& frame) {
  return 250 * (frame.width() / 640.0 + frame.height() / 480.0);
}

// The centre of the landmarks, from the picture's centre, in focal lengths.
Point LineOfSight(const ResultRow& row) {
  Point sum;
  for (int i = 0; i < kFacePoints; ++i) sum += LandmarkOf(*row.face, i);
  const Point centre(row.frame.width() / 2.0, row.frame.height() / 2.0);
  return (sum / double{kFacePoints} - centre) / FocalPixels(row.frame);
}

Triple Position(const ResultRow& row) {
  // An average adult's, over parts that expressions hardly move: between the eyes' outer corners,
  // and from there to the base of the nose.
  constexpr double kAcrossMillimetres = 91;
  constexpr double kDownMillimetres = 52;
  const v1::Face& face = *row.face;
  const Point left = LandmarkOf(face, 36);
  const Point right = LandmarkOf(face, 45);
  const Point down = (LandmarkOf(face, 33) - (left + right) / 2.0) / (right - left);
  const double pixels = std::abs(right - left) * std::hypot(1, down.imag());
  const double millimetres = std::hypot(kAcrossMillimetres * std::cos(Radians(face.yaw_deg())),
                                        kDownMillimetres * std::cos(Radians(face.pitch_deg())));
  const double z = FocalPixels(row.frame) * millimetres / pixels;
  const Point sight = LineOfSight(row);
  return {z * sight.real(), z * sight.imag(), z};
}

// Right-handed, about the x, y or z axis.
cv::Matx33d Turn(int axis, double radians) {
  const int from = (axis + 1) % 3;
  const int to = (axis + 2) % 3;
  cv::Matx33d turn = cv::Matx33d::eye();
  turn(from, from) = turn(to, to) = std::cos(radians);
  turn(to, from) = std::sin(radians);
  turn(from, to) = -std::sin(radians);
  return turn;
}

// Mien sees a face along the line of sight to it, and gives its yaw and pitch as if it were
// upright. So a head that looks into the lens from the picture's right is turned to the left of the
// axis.
cv::Matx33d CameraFromFace(const ResultRow& row, double yaw_deg, double pitch_deg,
                           double roll_deg) {
  const Point sight = LineOfSight(row);
  return Turn(0, -std::atan(sight.imag())) *
         Turn(1, std::atan2(sight.real(), std::hypot(1, sight.imag()))) *
         Turn(2, Radians(roll_deg)) * Turn(1, -Radians(yaw_deg)) * Turn(0, -Radians(pitch_deg));
}

// The angles of Rx * Ry * Rz.
Triple Rotation(const ResultRow& row) {
  const v1::Face& face = *row.face;
  const cv::Matx33d turn = CameraFromFace(row, face.yaw_deg(), face.pitch_deg(), face.roll_deg());
  return {std::atan2(-turn(1, 2), turn(2, 2)), std::asin(std::clamp(turn(0, 2), -1.0, 1.0)),
          std::atan2(-turn(0, 1), turn(0, 0))};
}

// Both eyes get the same one.
Triple GazeVector(const ResultRow& row) {
  if (!row.face->has_gaze()) return {NAN, NAN, NAN};
  const v1::Gaze& gaze = row.face->gaze();
  // Its angles are in the picture's frame already.
  const cv::Matx33d turn = CameraFromFace(row, gaze.yaw_deg(), gaze.pitch_deg(), 0);
  return {-turn(0, 2), -turn(1, 2), -turn(2, 2)};
}

Triple GazeAngles(const ResultRow& row) {
  const auto [x, y, z] = GazeVector(row);
  return {std::atan2(x, -z), std::atan2(y, -z)};
}

}  // namespace

ResultColumns OpenFaceColumns(const ResultColumns& own) {
  ResultColumns columns;
  const auto find = [&](const std::string& name) {
    return std::ranges::find(own, name, &ResultColumn::name);
  };
  // Empty if Mien does not measure it.
  const auto take = [&](const std::string& name, CellType type = CellType::kNumber) {
    const auto column = find(name);
    const auto nothing = [](const ResultRow&) { return Cell(); };
    columns.push_back(column != own.end() ? *column : ResultColumn{{name, type, 0, nothing}});
  };
  const auto add = [&](const std::string& stem, std::string_view axes, int decimals,
                       Triple (*measure)(const ResultRow&)) {
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const auto read = [measure, axis](const ResultRow& row) {
        const bool placed = row.face != nullptr && row.face->landmarks_size() == 2 * kFacePoints;
        return placed ? Cell(measure(row)[axis]) : Cell();
      };
      columns.push_back({{stem + axes[axis], CellType::kNumber, decimals, read}});
    }
  };

  for (const char* name : {"frame", "face_id", "timestamp", "confidence", "success"}) take(name);
  add("gaze_0_", "xyz", 6, GazeVector);
  add("gaze_1_", "xyz", 6, GazeVector);
  add("gaze_angle_", "xy", 3, GazeAngles);
  add("pose_T", "xyz", 1, Position);
  add("pose_R", "xyz", 3, Rotation);
  for (const char axis : {'x', 'y'}) {
    for (int point = 0; point < kFacePoints; ++point) take(fmt::format("{}_{}", axis, point));
  }
  constexpr std::array kUnits = {1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 28, 45};
  for (const int unit : kUnits) {
    if (unit != 28) take(ActionUnitCode(unit) + "_r");
  }
  for (const int unit : kUnits) take(ActionUnitCode(unit) + "_c", CellType::kInteger);
  // Last, so that OpenFace's own keep their order.
  for (const char* name : {"source", "region", "picture"}) {
    if (find(name) != own.end()) take(name);
  }
  return columns;
}

}  // namespace mien

#pragma once

// Conversions that bundle.cc is split over. Nothing else includes this.

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/error.h"
#include "core/face/landmark_model.h"
#include "mien/v1/bundle.pb.h"

namespace mien {

namespace stored = v1::bundle;

inline float Finite(float value) {
  if (!std::isfinite(value)) throw Error("it holds a number that is not finite");
  return value;
}

inline std::vector<float> Finite(const google::protobuf::RepeatedField<float>& values) {
  std::ranges::for_each(values, [](float value) { Finite(value); });
  return {values.begin(), values.end()};
}

template <typename Range, typename Field>
void Store(const Range& values, Field* field) {
  field->Assign(values.begin(), values.end());
}

// A cv::Mat1f is the neutral form; it can wrap an Eigen matrix and be mapped by one.
cv::Mat1f Load(const stored::Matrix& message);
void Store(const cv::Mat1f& matrix, stored::Matrix* message);

LandmarkModel Load(const stored::LandmarkModel& message);
void Store(const LandmarkModel& model, stored::LandmarkModel* message);

}  // namespace mien

#pragma once

// Conversions that bundle.cc is split over. Nothing else includes this.

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/error.h"
#include "core/face/face_model.h"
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

FaceModel LoadFaces(const stored::Contents& contents);
Alignment LoadAlignment(const stored::Alignment& message);
void StoreFaces(const FaceModel& faces, stored::Contents& contents);

// The file of the default bundle that this Mien was built with.
std::string_view BuiltInBundle();

}  // namespace mien

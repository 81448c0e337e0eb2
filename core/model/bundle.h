#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/files.h"
#include "core/face/face_features.h"
#include "core/model/action_unit.h"
#include "core/model/scorer.h"

namespace mien {

inline constexpr int kBundleFormatVersion = 2;

// What a .mien file holds. bundle.proto is the format.
struct Bundle {
  FaceModel faces;
  std::string description;
  std::string recipe;
  FeatureLayout features;
  // By rising number, with the classifier that gives each one's log-odds.
  std::vector<ActionUnit> action_units;
  std::vector<Classifier> classifiers;
  // Of the file that it was read from.
  std::string checksum;
};

std::string SerializeBundle(const Bundle& bundle);

// Both throw with the reason if the bundle is damaged.
Bundle ParseBundle(std::string_view bytes);
Bundle ReadBundle(const Path& path);

}  // namespace mien

#pragma once

#include <memory>

#include "core/face/face_features.h"
#include "trainer/data/feature_store.h"
#include "trainer/data/recordings.h"

namespace mien {

// A manifest with the features of its faces.
struct Dataset {
  struct Sample {
    int row = 0;
    // A mirrored or degraded copy, to train on and never to test on.
    bool is_copy = false;
    int64_t record = 0;
    // Its features come from a network that has learnt from this very picture.
    bool is_seen = false;
  };

  const Manifest::Row& RowOf(int sample) const { return manifest.rows[samples[sample].row]; }
  Selection AllFeatures() const { return {{{0, static_cast<int>(store->columns())}}}; }
  // Of the faces, not of their copies.
  size_t CountSeen() const;
  Matrix Read(std::span<const int> indices, const Selection& selection) const;

  Manifest manifest;
  SkippedRows skipped;
  std::unique_ptr<FeatureStore> store;
  // By rising row.
  std::vector<Sample> samples;
  // Changes whenever any sample's features do.
  std::string fingerprint;
};

struct StoreOptions {
  std::unique_ptr<FeatureStore> Open(const std::string& settings, Index columns) const;

  Path folder;
  // Whether later runs may find the features there.
  bool keep = false;
};

struct ExtractionOptions {
  FeatureLayout layout;
  bool mirror = false;
  int degraded_copies = 0;
  uint64_t seed = 1;
  int threads = 1;
};

// Finds each row's face and describes it, with the code that serves. Labels of parts that it finds
// hidden become unknown. Throws if there is no face at all.
Dataset ExtractDataset(Manifest manifest, const FaceModel& model, const ExtractionOptions& options,
                       const StoreOptions& store);

// Takes the features from a user's table. Its rows are matched by `path` and `frame` if both tables
// have paths, and otherwise by their order.
Dataset ReadOwnFeatures(Manifest manifest, const Path& table, const ManifestOptions& columns,
                        const StoreOptions& store);

}  // namespace mien

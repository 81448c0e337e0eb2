#include "common/program.h"
#include "common/progress.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/sha256.h"
#include "core/model/bundle.h"
#include "trainer/data/augment.h"
#include "trainer/data/dataset.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

enum FaceStatus : uint8_t { kDescribed, kNotFound, kNotJudged };

// Fills the store with every copy of every row that it lacks.
class Extractor {
 public:
  Extractor(Dataset& dataset, const FaceModel& model, const ExtractionOptions& options)
      : dataset_(dataset),
        model_(model),
        options_(options),
        contents_(dataset.manifest.rows.size()) {}

  int copies() const { return 1 + static_cast<int>(options_.mirror) + options_.degraded_copies; }

  // Copy 0 is the face as it is; with mirroring, the odd ones are mirrored.
  std::string Key(int index, int copy) const {
    const Manifest::Row& row = dataset_.manifest.rows[index];
    const cv::Point2f face = row.face.value_or(cv::Point2f(NAN, NAN));
    return Sha256(fmt::format("{} {} {} {} {} {}", contents_[index], row.frame, face.x, face.y,
                              IsMirrored(copy),
                              IsDegraded(copy) ? fmt::format("{}/{}", options_.seed, copy) : ""));
  }

  void Extract(const Recording& recording, Progress& progress) {
    Recording missing = FindMissing(recording);
    progress.Skip(static_cast<double>(recording.size() - missing.size()));
    if (missing.empty()) return;
    FaceTracker tracker(model_, {});
    int64_t time_us = 0;
    ReadRecording(dataset_.manifest, missing, dataset_.skipped,
                  [&](const Frame& frame, std::span<const int> rows) {
                    time_us = std::max(time_us, frame.timestamp_us);
                    DescribeFrame(tracker, frame.pixels, time_us, rows);
                    progress.Advance(static_cast<double>(rows.size()));
                  });
  }

 private:
  bool IsMirrored(int copy) const { return options_.mirror && copy % 2 == 1; }
  bool IsDegraded(int copy) const { return copy > static_cast<int>(options_.mirror); }

  Recording FindMissing(Recording rows) {
    try {
      const std::string content = Sha256OfFile(dataset_.manifest.rows[rows.front()].path);
      for (const int row : rows) contents_[row] = content;
    } catch (const Error& error) {
      for (const int row : rows) dataset_.skipped.NoteUnreadable(row, error.what());
      return {};
    }
    std::erase_if(rows, [&](int row) {
      const std::optional<FeatureStore::Record> plain = dataset_.store->Find(Key(row, 0));
      if (plain && plain->status != kDescribed) return true;
      return std::ranges::all_of(Sequence(copies()), [&](int copy) {
        return dataset_.store->Find(Key(row, copy)).has_value();
      });
    });
    return rows;
  }

  void DescribeFrame(FaceTracker& tracker, const cv::Mat1b& image, int64_t time_us,
                     std::span<const int> rows) {
    std::vector<FaceFit> fits;
    std::vector<cv::Rect2f> boxes;
    std::vector<std::vector<float>> features;
    tracker.Update(image, time_us, [&](const Sighting& sighting) {
      if (rows.empty()) return;
      fits.push_back(sighting.fit);
      boxes.push_back(sighting.fit.box);
      features.push_back(Describe(sighting.aligned));
    });
    for (const int row : rows) {
      const std::optional<size_t> face = ChooseFace(dataset_.manifest.rows[row], boxes);
      if (!face || !fits[*face].can_be_judged()) {
        Keep(Key(row, 0), face ? kNotJudged : kNotFound,
             std::vector<float>(dataset_.store->columns()));
        continue;
      }
      Keep(Key(row, 0), kDescribed, features[*face]);
      if (copies() > 1) DescribeCopies(row, CutOut(image, fits[*face].shape));
    }
  }

  void DescribeCopies(int row, const FacePicture& original) {
    thread_local AlignedFace aligned;
    for (int copy = 1; copy < copies(); ++copy) {
      const std::string key = Key(row, copy);
      cv::RNG rng = MakeRng(options_.seed, std::stoull(key.substr(0, 15), nullptr, 16));
      FacePicture picture = IsMirrored(copy) ? Mirror(original) : original;
      if (IsDegraded(copy)) {
        picture = Degrade(picture, rng);
        picture.shape = Jitter(picture.shape, 2, 0.02F, 0.02F, rng);
      }
      const FaceFit fit = TrackFace(model_.landmarks, picture.pixels, picture.shape, aligned);
      Keep(key, fit.can_be_judged() ? kDescribed : kNotJudged, Describe(aligned));
    }
  }

  std::vector<float> Describe(const AlignedFace& face) const {
    std::vector<float> features(dataset_.store->columns());
    ExtractFeatures(options_.layout, model_.landmarks, face, features);
    return features;
  }

  void Keep(const std::string& key, FaceStatus status, const std::vector<float>& features) const {
    if (!dataset_.store->Find(key)) dataset_.store->Add(key, status, features);
  }

  Dataset& dataset_;
  const FaceModel& model_;
  const ExtractionOptions& options_;
  // The checksum of each row's file.
  std::vector<std::string> contents_;
};

}  // namespace

Dataset ExtractDataset(Manifest manifest, const FaceModel& model, const ExtractionOptions& options,
                       const StoreOptions& store) {
  const std::vector<int> rows = Sequence(manifest.rows.size());
  std::string identity =
      Sha256(Version() + SerializeBundle({.faces = model, .features = options.layout}));
  Dataset dataset{std::move(manifest), SkippedRows(rows.size()),
                  store.Open(identity, FeatureCount(options.layout))};
  Extractor extractor(dataset, model, options);
  {
    const std::vector<Recording> recordings = GroupByFile(dataset.manifest, rows);
    Progress progress("features", static_cast<double>(rows.size()));
    ParallelFor(recordings.size(), options.threads,
                [&](size_t i) { extractor.Extract(recordings[i], progress); });
  }
  for (const int row : rows) {
    for (int copy = 0; copy < extractor.copies() && dataset.skipped.reason(row).empty(); ++copy) {
      const std::string key = extractor.Key(row, copy);
      const auto record =
          dataset.store->Find(key).value_or(FeatureStore::Record{.status = kNotFound});
      if (record.status == kDescribed) {
        dataset.samples.push_back({row, copy > 0, record.index});
        identity += key;
      } else if (copy == 0) {
        dataset.skipped.NoteUnusable(row,
                                     record.status == kNotFound ? kNoFaceFound : kFaceNotJudged);
      }
    }
  }
  dataset.fingerprint = Sha256(identity);
  dataset.skipped.Report(dataset.manifest);
  if (dataset.samples.empty()) throw Error("no row of the manifest has a face to learn from");
  return dataset;
}

}  // namespace mien

#include "common/program.h"
#include "common/progress.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/sha256.h"
#include "core/face/tracker.h"
#include "core/model/bundle.h"
#include "trainer/data/augment.h"
#include "trainer/data/dataset.h"
#include "trainer/learn/sampling.h"

namespace mien {
namespace {

// A record's status is the face's hidden parts, or that there is none.
constexpr int kAllHidden = (1 << kFaceParts) - 1;
constexpr int kNotFound = kAllHidden + 1;

void ForgetHiddenLabels(FaceParts hidden, int row, Manifest& manifest) {
  for (auto& [unit, labels] : manifest.units) {
    if (!Hides(hidden, unit)) continue;
    labels.present[row] = kUnknown;
    if (!labels.intensity.empty()) labels.intensity[row] = NAN;
  }
}

// Whether any features are the face network's own. Throws at a score that it does not give.
bool UsesNetwork(const FeatureLayout& layout, const FaceNetwork& network) {
  for (const FeatureBlock& block : layout) {
    if (block.kind == FeatureKind::kNetworkScore &&
        std::ranges::count(network.action_units, block.action_unit) == 0) {
      throw Error("the face network has no score for {}, so network_share cannot be used for it",
                  ActionUnitCode(block.action_unit));
    }
  }
  return std::ranges::any_of(
      layout, [](const FeatureBlock& block) { return block.kind >= FeatureKind::kLearned; });
}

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

  bool IsSeen(int row) const { return model_.HasSeen(contents_[row]); }

  void Extract(const FileRows& recording, Progress& progress) {
    FileRows missing = FindMissing(recording);
    progress.Skip(static_cast<double>(recording.size() - missing.size()));
    if (missing.empty()) return;
    FaceTracker tracker(model_, {});
    int64_t time_us = 0;
    ReadFileRows(dataset_.manifest, missing, dataset_.skipped,
                 [&](const Frame& frame, std::span<const int> rows) {
                   time_us = std::max(time_us, frame.timestamp_us);
                   DescribeFrame(frame.pixels, tracker.Update(frame, time_us), rows);
                   progress.Advance(static_cast<double>(rows.size()));
                 });
  }

 private:
  bool IsMirrored(int copy) const { return options_.mirror && copy % 2 == 1; }
  bool IsDegraded(int copy) const { return copy > static_cast<int>(options_.mirror); }

  FileRows FindMissing(FileRows rows) {
    try {
      const std::string content = Sha256OfFile(dataset_.manifest.rows[rows.front()].path);
      for (const int row : rows) contents_[row] = content;
    } catch (const Error& error) {
      for (const int row : rows) dataset_.skipped.NoteUnreadable(row, error.what());
      return {};
    }
    std::erase_if(rows, [&](int row) {
      const std::optional<FeatureStore::Record> plain = dataset_.store->Find(Key(row, 0));
      if (plain && plain->status >= kAllHidden) return true;
      return std::ranges::all_of(Sequence(copies()), [&](int copy) {
        return dataset_.store->Find(Key(row, copy)).has_value();
      });
    });
    return rows;
  }

  void DescribeFrame(const cv::Mat1b& image, const std::vector<Sighting>& faces,
                     std::span<const int> rows) {
    std::vector<cv::Rect2f> boxes;
    boxes.reserve(faces.size());
    for (const Sighting& face : faces) boxes.push_back(face.fit.box);
    for (const int row : rows) {
      const std::optional<size_t> chosen = ChooseFace(dataset_.manifest.rows[row], boxes);
      const FaceFit* fit = chosen ? &faces[*chosen].fit : nullptr;
      Keep(Key(row, 0), image, fit);
      if (fit != nullptr && fit->can_be_judged() && copies() > 1)
        DescribeCopies(row, CutOut(image, fit->shape));
    }
  }

  void DescribeCopies(int row, const FacePicture& original) {
    for (int copy = 1; copy < copies(); ++copy) {
      const std::string key = Key(row, copy);
      cv::RNG rng = MakeRng(options_.seed, std::stoull(key.substr(0, 15), nullptr, 16));
      FacePicture picture = IsMirrored(copy) ? Mirror(original) : original;
      if (IsDegraded(copy)) {
        picture = Degrade(picture, rng);
        picture.shape = Jitter(picture.shape, 2, 0.02F, 0.02F, rng);
      }
      const FaceFit fit = model_.network.Fit(picture.pixels, model_.network.PlaceOf(picture.shape),
                                             model_.rules.settled_when_followed, model_.rules);
      Keep(key, picture.pixels, &fit);
    }
  }

  void Keep(const std::string& key, const cv::Mat1b& image, const FaceFit* fit) const {
    if (dataset_.store->Find(key)) return;
    std::vector<float> features(dataset_.store->columns());
    if (fit != nullptr) ExtractFeatures(options_.layout, model_, image, *fit, features);
    dataset_.store->Add(key, fit != nullptr ? static_cast<int>(fit->hidden.to_ulong()) : kNotFound,
                        features);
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
  const bool uses_network = UsesNetwork(options.layout, model.network);
  std::string identity =
      Sha256(Version() + SerializeBundle({.faces = model, .features = options.layout}));
  Dataset dataset{std::move(manifest), SkippedRows(rows.size()),
                  store.Open(identity, FeatureCount(options.layout))};
  Extractor extractor(dataset, model, options);
  {
    const std::vector<FileRows> recordings = GroupByFile(dataset.manifest, rows);
    Progress progress("features", static_cast<double>(rows.size()));
    ParallelFor(recordings.size(), options.threads,
                [&](size_t i) { extractor.Extract(recordings[i], progress); });
  }
  for (const int row : rows) {
    const bool seen = uses_network && extractor.IsSeen(row);
    for (int copy = 0; copy < extractor.copies() && dataset.skipped.reason(row).empty(); ++copy) {
      const std::string key = extractor.Key(row, copy);
      const auto record =
          dataset.store->Find(key).value_or(FeatureStore::Record{.status = kNotFound});
      if (record.status < kAllHidden) {
        if (copy == 0) ForgetHiddenLabels(FaceParts(record.status), row, dataset.manifest);
        dataset.samples.push_back({row, copy > 0, record.index, seen});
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

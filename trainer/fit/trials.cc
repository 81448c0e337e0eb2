#include "trainer/fit/trials.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "trainer/learn/linear_models.h"
#include "trainer/learn/sampling.h"
#include "trainer/reduce/pca.h"
#include "trainer/reduce/reductions.h"

namespace mien {
namespace {

constexpr Index kMostClassifierValues = 60'000'000;
constexpr Index kMostClassifierRows = 50'000;
constexpr Index kGraphPcaDims = 150;

using RowReader = std::function<Matrix(std::span<const int>)>;

// The samples as some projection sees them.
struct Space {
  Projection::Pointer projection;
  Index dims = 0;
  RowReader read;
  double seconds = 0;
  bool sampled = false;
};

// The steps of `projection` that come after `base`.
Matrix ProjectOn(const Projection::Pointer& base, const Projection::Pointer& projection,
                 Matrix rows) {
  if (projection == base) return rows;
  return projection->ApplyStep(ProjectOn(base, projection->input, std::move(rows)));
}

// Reads from `base` in blocks, so that only the result is ever held whole.
Space Derive(const Space& base, const Projection::Pointer& projection, double seconds) {
  const auto project = [base, projection](std::span<const int> samples) {
    return ProjectOn(base.projection, projection, base.read(samples));
  };
  const Index dims = ProjectOn(base.projection, projection, Matrix::Zero(1, base.dims)).cols();
  const auto read = [project, dims](std::span<const int> samples) {
    constexpr size_t kBlock = 1024;
    Matrix rows(samples.size(), dims);
    for (size_t first = 0; first < samples.size(); first += kBlock) {
      const Matrix block =
          project(samples.subspan(first, std::min(kBlock, samples.size() - first)));
      rows.middleRows(static_cast<Index>(first), block.rows()) = block;
    }
    return rows;
  };
  return {projection, dims, read, base.seconds + seconds, base.sampled};
}

class GroupFitter {
 public:
  GroupFitter(const Dataset& dataset, const Candidate& any, const Split& split, uint64_t seed)
      : dataset_(dataset), split_(split), seed_(seed) {
    raw_.dims = any.selection.size();
    if (raw_.dims < dataset.store->columns())
      raw_.projection = Projection::Chain({}, any.selection);
    raw_.read = [&](std::span<const int> samples) { return dataset.Read(samples, any.selection); };
  }

  Trial Fit(const Candidate& candidate) {
    const UnitLabels& labels = dataset_.manifest.units.at(candidate.unit);
    const Space space = Reduce(candidate.method, labels);
    Trial trial{.projection = space.projection,
                .reduction_seconds = space.seconds,
                .sampled = space.sampled};
    const double start = ThreadCpuSeconds();
    trial.classifiers = FitClassifiers(candidate.method, labels, space, trial.sampled);
    trial.classifier_seconds = ThreadCpuSeconds() - start;
    trial.scores =
        Derive(space, Projection::Chain(space.projection, trial.classifiers), 0).read(split_.test);
    return trial;
  }

 private:
  struct Labelled {
    std::vector<int> samples;
    std::vector<int> classes;
  };

  // At most `limit` training samples: any if `labels` is null, else those that have a label.
  Labelled Draw(const UnitLabels* labels, bool by_intensity, Index limit, bool& sampled) const {
    Labelled all;
    for (const int sample : split_.train) {
      const int row = dataset_.samples[sample].row;
      const int present = labels != nullptr ? labels->present[row] : 0;
      if (by_intensity ? std::isnan(labels->intensity[row]) : present == kUnknown) continue;
      all.samples.push_back(sample);
      all.classes.push_back(present);
    }
    if (labels != nullptr &&
        (std::ranges::count(all.classes, 0) == 0 || std::ranges::count(all.classes, 1) == 0)) {
      throw Error("the training subjects have no positives or no negatives");
    }
    const std::vector<int> kept = StratifiedSample(all.classes, limit, MakeRng(seed_, limit));
    sampled = sampled || kept.size() < all.samples.size();
    return {Pick(all.samples, kept), Pick(all.classes, kept)};
  }

  // The same space, computed once for all of the split's samples.
  Space Hold(Space space) const {
    std::vector<int> samples = split_.train;
    samples.insert(samples.end(), split_.test.begin(), split_.test.end());
    std::vector<int> place(dataset_.samples.size());
    for (int i = 0; i < std::ssize(samples); ++i) place[samples[i]] = i;
    space.read = [rows = std::make_shared<const Matrix>(space.read(samples)),
                  place = std::move(place)](std::span<const int> wanted) -> Matrix {
      return (*rows)(Pick(place, wanted), Eigen::all);
    };
    return space;
  }

  const Space& Pca(const recipe::Method& method) {
    if (pca_) return *pca_;
    const double start = ThreadCpuSeconds();
    const SampleBlocks blocks{std::ssize(split_.train), raw_.dims,
                              [&](Index first, Index count, Index step) {
                                std::vector<int> samples(count);
                                for (Index i = 0; i < count; ++i)
                                  samples[i] = split_.train[first + i * step];
                                return raw_.read(samples);
                              }};
    LinearMap map = FitPca(blocks, {.energy = method.energy(), .max_dims = method.pca_dims()});
    return pca_.emplace(Hold(Derive(raw_, Projection::Chain(raw_.projection, std::move(map)),
                                    ThreadCpuSeconds() - start)));
  }

  // A graph over hundreds of noisy directions is fitted by the noise.
  const Space& NarrowPca(const recipe::Method& method) {
    if (narrow_pca_) return *narrow_pca_;
    Space narrow = Pca(method);
    if (method.pca_dims() == 0 && narrow.dims > kGraphPcaDims) {
      const auto& map = std::get<LinearMap>(narrow.projection->step);
      narrow.projection = Projection::Chain(
          raw_.projection,
          LinearMap{map.weights.topRows(kGraphPcaDims), map.offset.head(kGraphPcaDims)});
      narrow.dims = kGraphPcaDims;
      narrow.read = [wide = narrow.read](std::span<const int> samples) -> Matrix {
        return wide(samples).leftCols(kGraphPcaDims);
      };
    }
    return narrow_pca_.emplace(std::move(narrow));
  }

  Space Reduce(const recipe::Method& method, const UnitLabels& labels) {
    const ReductionOptions options{static_cast<Reduction>(method.reduction()),
                                   static_cast<int>(method.dims()),
                                   static_cast<int>(method.neighbours()),
                                   method.kernel_scale(),
                                   method.shrinkage(),
                                   method.alpha()};
    if (options.method == Reduction::kNone) return raw_;
    if (options.method == Reduction::kPca) return Pca(method);
    const bool supervised = IsSupervised(options.method);
    const bool pairwise = IsPairwise(options.method);
    const std::pair key(options, method.max_references());
    if (const auto known = unsupervised_.find(key); known != unsupervised_.end())
      return known->second;

    Space base = pairwise && Folds(options.method) ? NarrowPca(method) : Pca(method);
    const Labelled drawn =
        Draw(supervised ? &labels : nullptr, false,
             pairwise ? Index{method.max_references()} : std::ssize(split_.train), base.sampled);
    const double start = ThreadCpuSeconds();
    const Projection::Pointer projection =
        FitReduction(base.projection, base.read(drawn.samples), drawn.classes, options);
    Space space = Derive(base, projection, ThreadCpuSeconds() - start);
    if (supervised) return space;
    return unsupervised_[key] = Hold(std::move(space));
  }

  LinearMap FitClassifiers(const recipe::Method& method, const UnitLabels& labels,
                           const Space& space, bool& sampled) const {
    const bool ridge = method.classifier() == recipe::RIDGE;
    const bool by_intensity = ridge && !labels.intensity.empty();
    const Index limit = std::min(kMostClassifierRows, kMostClassifierValues / space.dims);
    const Labelled drawn = Draw(&labels, by_intensity, limit, sampled);
    const std::span<const double> cs(method.c().data(), method.c().size());
    if (!ridge) return FitSvms(space.read(drawn.samples), drawn.classes, cs);
    std::vector<float> targets(drawn.classes.begin(), drawn.classes.end());
    for (size_t i = 0; by_intensity && i < targets.size(); ++i) {
      targets[i] = labels.intensity[dataset_.samples[drawn.samples[i]].row];
    }
    return FitRidges(space.read(drawn.samples), targets, cs);
  }

  const Dataset& dataset_;
  const Split& split_;
  uint64_t seed_;
  Space raw_;
  std::optional<Space> pca_;
  std::optional<Space> narrow_pca_;
  std::map<std::pair<ReductionOptions, uint32_t>, Space> unsupervised_;
};

}  // namespace

void RunTrials(const Dataset& dataset, const std::vector<Candidate>& group, const Split& split,
               uint64_t seed, const std::function<void(size_t, Trial)>& handle) {
  GroupFitter fitter(dataset, group.front(), split, seed);
  for (size_t i = 0; i < group.size(); ++i) {
    Trial trial;
    try {
      trial = fitter.Fit(group[i]);
    } catch (const Error& error) {
      trial.failure = error.what();
    }
    handle(i, std::move(trial));
  }
}

int TrialThreads(const Dataset& dataset, int threads) {
  constexpr Index kLargeValues = 250'000'000;
  const bool large = std::ssize(dataset.samples) * dataset.store->columns() > kLargeValues;
  return large ? std::min(threads, 2) : threads;
}

}  // namespace mien

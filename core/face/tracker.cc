#include "core/face/tracker.h"

#include <algorithm>
#include <utility>

namespace mien {
namespace {

constexpr int64_t kMemoryMicroseconds = 10'000'000;
constexpr int64_t kRetryMicroseconds = 90'000;
constexpr int64_t kHurryMicroseconds = 500'000;
// Below these resemblances two fits are of different people. From one frame to the next a face
// keeps 0.88 or more, and two people in one studio reach about 0.7. Given time, pose and expression
// change a face as much, so then the benefit of the doubt goes to whoever was there before.
constexpr float kSameAtOnce = 0.75F;
constexpr float kSameLater = 0.45F;
constexpr float kSameAfterAnother = 0.65F;
constexpr float kLaterMicroseconds = 500'000;

bool ShareAFace(const cv::Rect2f& a, const cv::Rect2f& b) {
  return (a & b).area() > 0.5F * std::min(a.area(), b.area());
}

// Each of the three signs alone lets in some look-alikes, dogs for one. Together they turn away
// about one in 200 of the true faces that the detector finds.
bool IsNewFace(const Detection& detection, const FaceFit& fit) {
  constexpr float kUsualDistance = 0.4F;
  const float evidence =
      fit.log_odds + 8 * detection.score - 56 * (std::sqrt(fit.strangeness) - kUsualDistance);
  return fit.is_face() && evidence > 1 && ShareAFace(fit.box, detection.box);
}

}  // namespace

// The work of one frame.
class FaceTracker::Pass {
 public:
  Pass(FaceTracker& tracker, const cv::Mat1b& image, int64_t time_us, const SightingHandler& handle,
       AlignedFace& aligned)
      : tracker_(tracker),
        model_(tracker.model_.landmarks),
        tracks_(tracker.tracks_),
        image_(image),
        time_us_(time_us),
        handle_(handle),
        aligned_(aligned) {}

  // Returns whether a face was lost.
  bool FollowFacesInView() {
    std::vector<size_t> in_view;
    for (size_t i = 0; i < tracks_.size(); ++i) {
      if (std::exchange(tracks_[i].in_view, false)) in_view.push_back(i);
    }
    bool lost = false;
    for (const size_t i : in_view) {
      if (!tracks_[i].in_view && !Follow(i)) lost = true;
    }
    return lost;
  }

  // A face often comes back where it went, from behind a hand or a cup.
  void RetryLostFaces() {
    for (Track& track : tracks_) {
      if (track.in_view || time_us_ - track.tried_us < kRetryMicroseconds ||
          IsTaken(track.clear.box)) {
        continue;
      }
      track.tried_us = time_us_;
      FaceFit fit = TrackFace(model_, image_, track.clear.shape, aligned_);
      if (fit.can_be_judged() && IsSamePerson(track, fit) && FreeRegion(fit.box) == track.region) {
        Report(track, std::move(fit));
      }
    }
  }

  void FindNewFaces() {
    if (IsFull()) return;
    for (const Detection& detection : tracker_.search_.Search(image_, time_us_, boxes_)) {
      if (!FreeRegion(detection.box)) continue;
      FaceFit fit = AcquireFace(model_, image_, model_.ShapeInBox(detection.box), aligned_);
      if (IsNewFace(detection, fit)) Adopt(std::move(fit));
    }
  }

 private:
  bool Follow(size_t index) {
    Track& track = tracks_[index];
    FaceFit fit = TrackFace(model_, image_, track.last.shape, aligned_);
    if (!fit.is_face() || !ShareAFace(fit.box, track.last.box) ||
        Resemblance(track.last.appearance, fit.appearance) < kSameAtOnce) {
      // A jump or a cut.
      const Similarity pose = Similarity::Fit(model_.mean, track.last.shape);
      fit = AcquireFace(model_, image_, pose(model_.mean), aligned_);
      if (!fit.can_be_judged() || !ShareAFace(fit.box, track.last.box)) return false;
      if (!IsSamePerson(track, fit)) {
        Adopt(std::move(fit));
        return false;
      }
    }
    if (FreeRegion(fit.box) != track.region) return false;
    Report(track, std::move(fit));
    return true;
  }

  // Gives a face that no track followed here the id it had before, or a new one.
  void Adopt(FaceFit fit) {
    const std::optional<int> region = FreeRegion(fit.box);
    if (!region) return;
    Track* best = nullptr;
    float best_resemblance = 0;
    for (Track& track : tracks_) {
      if (track.in_view || cv::norm(Centre(track.last.box) - Centre(fit.box)) > 2 * fit.box.width) {
        continue;
      }
      const float resemblance = ResemblanceTo(track, fit);
      if (resemblance > std::max(best_resemblance, LeastResemblance(track))) {
        best_resemblance = resemblance;
        best = &track;
      }
    }
    if (best == nullptr)
      best = &tracks_.emplace_back(Track{.id = tracker_.next_id_++, .clear = fit});
    for (Track& track : tracks_) {
      if (!track.in_view && ShareAFace(track.last.box, fit.box)) track.replaced = true;
    }
    best->region = *region;
    Report(*best, std::move(fit));
  }

  void Report(Track& track, FaceFit fit) {
    track.in_view = true;
    track.replaced = false;
    track.seen_us = time_us_;
    if (fit.confidence >= std::min(track.clear.confidence, 0.9F)) track.clear = fit;
    track.last = std::move(fit);
    boxes_.push_back(track.last.box);
    regions_taken_.push_back(track.region);
    handle_({track.id, track.region, track.last, aligned_});
  }

  static float ResemblanceTo(const Track& track, const FaceFit& fit) {
    return std::max(Resemblance(track.clear.appearance, fit.appearance),
                    Resemblance(track.last.appearance, fit.appearance));
  }

  float LeastResemblance(const Track& track) const {
    const float later = static_cast<float>(time_us_ - track.seen_us) / kLaterMicroseconds;
    return std::lerp(kSameAtOnce, track.replaced ? kSameAfterAnother : kSameLater,
                     std::min(1.0F, later * later));
  }

  bool IsSamePerson(const Track& track, const FaceFit& fit) const {
    return ResemblanceTo(track, fit) > LeastResemblance(track);
  }

  bool IsTaken(const cv::Rect2f& box) const {
    return std::ranges::any_of(boxes_,
                               [&](const cv::Rect2f& face) { return ShareAFace(face, box); });
  }

  bool IsFull() const {
    const TrackerOptions& options = tracker_.options_;
    return std::ssize(boxes_) >= options.max_faces ||
           (!options.regions.empty() && boxes_.size() >= options.regions.size());
  }

  // The region that a face in `box` would be reported in, if there is room for it.
  std::optional<int> FreeRegion(const cv::Rect2f& box) const {
    if (IsFull() || IsTaken(box)) return std::nullopt;
    const std::vector<cv::Rect2f>& regions = tracker_.options_.regions;
    if (regions.empty()) return 0;
    for (int i = 0; i < std::ssize(regions); ++i) {
      if (regions[i].contains(Centre(box)) && std::ranges::count(regions_taken_, i) == 0) return i;
    }
    return std::nullopt;
  }

  FaceTracker& tracker_;
  const LandmarkModel& model_;
  std::vector<Track>& tracks_;
  const cv::Mat1b& image_;
  int64_t time_us_;
  const SightingHandler& handle_;
  AlignedFace& aligned_;
  std::vector<cv::Rect2f> boxes_;
  std::vector<int> regions_taken_;
};

FaceTracker::FaceTracker(const FaceModel& model, TrackerOptions options)
    : model_(model),
      options_(std::move(options)),
      search_(model.detector, options_.min_face_pixels) {}

void FaceTracker::Update(const cv::Mat1b& image, int64_t time_us, const SightingHandler& handle) {
  // Shared by all the streams that a thread serves, so that it stays in that core's cache.
  thread_local AlignedFace aligned;
  std::erase_if(tracks_, [&](const Track& track) {
    return !track.in_view && time_us - track.seen_us > kMemoryMicroseconds;
  });
  while (std::ssize(tracks_) > ptrdiff_t{2} * kDefaultMaxFaces + options_.max_faces) {
    tracks_.erase(std::ranges::min_element(tracks_, {}, &Track::seen_us));
  }
  Pass pass(*this, image, time_us, handle, aligned);
  if (pass.FollowFacesInView() && (!hurried_us_ || time_us - *hurried_us_ >= kHurryMicroseconds)) {
    search_.Hurry();
    hurried_us_ = time_us;
  }
  pass.RetryLostFaces();
  pass.FindNewFaces();
}

}  // namespace mien

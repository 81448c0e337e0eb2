#include "core/face/tracker.h"

#include <algorithm>
#include <utility>

namespace mien {
namespace {

bool ShareAFace(const cv::Rect2f& a, const cv::Rect2f& b, const Rules& rules) {
  return (a & b).area() > rules.same_place * std::min(a.area(), b.area());
}

cv::Rect2f Stretched(const cv::Rect2f& box, cv::Point2f by) {
  return {box.x * by.x, box.y * by.y, box.width * by.x, box.height * by.y};
}

}  // namespace

std::optional<FaceFit> ConfirmFace(const FaceModel& model, const cv::Mat1b& image,
                                   const Detection& candidate) {
  const Rules& rules = model.rules;
  FaceFit fit =
      model.network.Fit(image, candidate.image_from_face, rules.settled_when_found, rules);
  if (!fit.is_face() || !ShareAFace(fit.box, candidate.Box(), rules) ||
      fit.log_odds + rules.detector_weight * candidate.log_odds < rules.new_face_log_odds) {
    return std::nullopt;
  }
  return fit;
}

// The work of one frame.
class FaceTracker::Pass {
 public:
  Pass(FaceTracker& tracker, const cv::Mat1b& image, int64_t time_us)
      : tracker_(tracker),
        rules_(tracker.model_.rules),
        tracks_(tracker.tracks_),
        image_(image),
        time_us_(time_us) {}

  // Returns whether a face was lost.
  bool FollowFacesInView() {
    std::vector<size_t> in_view;
    for (size_t i = 0; i < tracks_.size(); ++i) {
      if (std::exchange(tracks_[i].in_view, false)) in_view.push_back(i);
    }
    bool lost = false;
    for (const size_t i : in_view) {
      if (!tracks_[i].in_view && !Follow(tracks_[i])) lost = true;
    }
    // Only now, lest one of them take the id of a face that is yet to be followed.
    for (FaceFit& fit : changed_) Adopt(std::move(fit));
    return lost;
  }

  // A face often comes back where it went, from behind a hand or a cup.
  void RetryLostFaces() {
    for (Track& track : tracks_) {
      if (track.in_view || SecondsSince(track.tried_us) < rules_.retry_seconds ||
          SecondsSince(track.seen_us) > 10 * rules_.retry_seconds || !FreeRegion(track.last.box)) {
        continue;
      }
      track.tried_us = time_us_;
      FaceFit fit = FitNear(track.last, rules_.settled_when_followed);
      if (fit.can_be_judged() &&
          track.appearance.ResemblanceTo(fit, rules_) > LeastResemblance(track) &&
          FreeRegion(fit.box) == track.region) {
        Report(track, std::move(fit));
      }
    }
  }

  void FindNewFaces() {
    FaceSearch& search = *tracker_.search_;
    std::vector<cv::Rect2f> known;
    for (const Track& track : tracks_) {
      if (track.in_view) known.push_back(track.last.box);
    }
    for (const Detection& candidate : search.Search(image_, time_us_, known)) {
      const cv::Rect2f box = candidate.Box();
      if (IsTaken(box) || !IsWanted(box)) continue;
      Track* rival = FreeRegion(box) ? nullptr : SmallestRival(box);
      if (rival != nullptr && box.width < rules_.takeover * rival->last.width()) {
        search.LookAgain(box);
        continue;
      }
      std::optional<FaceFit> fit = ConfirmFace(tracker_.model_, image_, candidate);
      if (!fit || IsTaken(fit->box) || IsTooSmall(*fit) || !IsWanted(fit->box)) continue;
      if (rival != nullptr) {
        rival->in_view = false;
        search.LookAgain(rival->last.box);
      }
      Adopt(std::move(*fit));
    }
  }

 private:
  float SecondsSince(int64_t time_us) const {
    return static_cast<float>(time_us_ - time_us) / 1e6F;
  }

  FaceFit FitNear(const FaceFit& before, float settled) const {
    return tracker_.model_.network.Fit(image_, before.image_from_face, settled, rules_);
  }

  bool Follow(Track& track) {
    FaceFit fit = FitNear(track.last, rules_.settled_when_followed);
    if (!fit.is_face()) return false;
    const auto is_familiar = [&] {
      return track.appearance.ResemblanceTo(fit, rules_) > rules_.same_person;
    };
    bool familiar = is_familiar();
    if (!familiar) {
      fit = FitNear(fit, rules_.settled_when_found);
      if (!fit.is_face()) return false;
      familiar = is_familiar();
    }
    if (!familiar || !ShareAFace(fit.box, track.last.box, rules_) ||
        track.appearance.HasFaded(fit, time_us_, rules_)) {
      changed_.push_back(std::move(fit));
      return false;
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
      if (track.in_view || cv::norm(Centre(track.last.box) - Centre(fit.box)) >
                               rules_.return_distance * fit.width()) {
        continue;
      }
      if (const float resemblance = track.appearance.ResemblanceTo(fit, rules_);
          resemblance > std::max(best_resemblance, LeastResemblance(track))) {
        best_resemblance = resemblance;
        best = &track;
      }
    }
    if (best == nullptr) best = &tracks_.emplace_back(Track{.id = tracker_.next_id_++});
    best->region = *region;
    Report(*best, std::move(fit));
  }

  void Report(Track& track, FaceFit fit) const {
    track.appearance.Learn(fit, time_us_, rules_);
    track.in_view = true;
    track.seen_us = time_us_;
    track.last = std::move(fit);
  }

  // More is asked of a face that comes back after someone else has been in its place.
  float LeastResemblance(const Track& track) const {
    const bool replaced = std::ranges::any_of(tracks_, [&](const Track& other) {
      return other.seen_us > track.seen_us && ShareAFace(other.last.box, track.last.box, rules_);
    });
    return replaced ? rules_.same_after_another : rules_.same_person;
  }

  bool IsTooSmall(const FaceFit& fit) {
    if (fit.width() >= rules_.size_tolerance * tracker_.least_face()) return false;
    tracker_.widest_too_small_ = std::max(tracker_.widest_too_small_, fit.width());
    return true;
  }

  bool IsTaken(const cv::Rect2f& box) const {
    return std::ranges::any_of(tracks_, [&](const Track& track) {
      return track.in_view && ShareAFace(track.last.box, box, rules_);
    });
  }

  bool IsWanted(const cv::Rect2f& box) const {
    const std::vector<cv::Rect2f>& regions = tracker_.options_.regions;
    return regions.empty() || std::ranges::any_of(regions, [&](const cv::Rect2f& region) {
             return region.contains(Centre(box));
           });
  }

  // The region that a face in `box` would be reported in, if there is room for it.
  std::optional<int> FreeRegion(const cv::Rect2f& box) const {
    const TrackerOptions& options = tracker_.options_;
    if (std::ranges::count(tracks_, true, &Track::in_view) >= options.max_faces || IsTaken(box))
      return std::nullopt;
    if (options.regions.empty()) return 0;
    for (int i = 0; i < std::ssize(options.regions); ++i) {
      const auto holds_it = [i](const Track& track) { return track.in_view && track.region == i; };
      if (options.regions[i].contains(Centre(box)) && std::ranges::none_of(tracks_, holds_it))
        return i;
    }
    return std::nullopt;
  }

  // The smallest face whose going would make room for one in `box`.
  Track* SmallestRival(const cv::Rect2f& box) {
    Track* smallest = nullptr;
    for (Track& track : tracks_) {
      if (!std::exchange(track.in_view, false)) continue;
      if (FreeRegion(box) && (smallest == nullptr || track.last.width() < smallest->last.width()))
        smallest = &track;
      track.in_view = true;
    }
    return smallest;
  }

  FaceTracker& tracker_;
  const Rules& rules_;
  std::vector<Track>& tracks_;
  const cv::Mat1b& image_;
  int64_t time_us_;
  // Faces that are where a track was, and may be someone else's.
  std::vector<FaceFit> changed_;
};

FaceTracker::FaceTracker(const FaceModel& model, TrackerOptions options)
    : model_(model), options_(std::move(options)) {}

// Browsers and calls change a stream's resolution as they go, and still show the same view.
void FaceTracker::FitToSize(const Frame& frame) {
  const cv::Size2f before = pixels_.empty() ? frame.size() : pixels_;
  const cv::Size2f now = frame.pixels.size();
  search_ = std::make_unique<FaceSearch>(model_, frame.pixels.size(),
                                         LeastFacePixels(frame.size(), options_.min_face_pixels) /
                                             static_cast<float>(frame.reduction));
  pixels_ = frame.pixels.size();
  const cv::Point2f growth(now.width / before.width, now.height / before.height);
  for (cv::Rect2f& region : options_.regions) region = Stretched(region, growth);
  for (Track& track : tracks_) {
    Similarity& place = track.last.image_from_face;
    place = {place.factor * std::sqrt(growth.x * growth.y),
             {place.shift.x * growth.x, place.shift.y * growth.y}};
    track.last.box = Stretched(track.last.box, growth);
  }
}

std::vector<Sighting> FaceTracker::Update(const Frame& frame, int64_t time_us) {
  const Rules& rules = model_.rules;
  if (frame.pixels.size() != pixels_ || !search_) FitToSize(frame);
  widest_too_small_ = 0;
  std::erase_if(tracks_, [&](const Track& track) {
    return !track.in_view && time_us - track.seen_us > std::llround(rules.memory_seconds * 1e6);
  });
  while (std::ssize(tracks_) > ptrdiff_t{2} * kDefaultMaxFaces + options_.max_faces) {
    tracks_.erase(std::ranges::min_element(tracks_, {}, &Track::seen_us));
  }
  const cv::Mat1b image = frame.pixels;
  Pass pass(*this, image, time_us);
  if (pass.FollowFacesInView() &&
      (!hurried_us_ || time_us - *hurried_us_ >= std::llround(rules.search_round_seconds * 1e6))) {
    search_->Hurry();
    hurried_us_ = time_us;
  }
  pass.RetryLostFaces();
  pass.FindNewFaces();
  std::vector<Sighting> sightings;
  for (const Track& track : tracks_) {
    if (track.in_view) sightings.push_back({track.id, track.region, track.last});
  }
  return sightings;
}

}  // namespace mien

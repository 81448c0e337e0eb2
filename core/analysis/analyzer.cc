#include "core/analysis/analyzer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/face/overlooked.h"

namespace mien {
namespace {

const ActionUnit& FindUnit(const Model& model, int number) {
  const auto unit = std::ranges::find(model.action_units(), number, &ActionUnit::number);
  if (unit != model.action_units().end()) return *unit;
  std::vector<int> numbers;
  for (const ActionUnit& known : model.action_units()) numbers.push_back(known.number);
  throw Error("the model \"{}\" has no {}; it has AUs {}, and blinks ({}) on video", model.name(),
              ActionUnitCode(number), fmt::join(numbers, ", "), kBlink);
}

// Each point follows a real movement at once, and the sensor's noise hardly at all.
void Steady(Shape& steady, const Shape& measured, float tremor_pixels) {
  constexpr float kLeastShare = 0.15F;
  for (size_t i = 0; i < steady.size(); ++i) {
    const cv::Point2f way = measured[i] - steady[i];
    const float squared = way.dot(way);
    steady[i] += way * std::max(kLeastShare, squared / (squared + tremor_pixels * tremor_pixels));
  }
}

}  // namespace

Analyzer::Analyzer(Model::Handle model, AnalyzerOptions options)
    : model_(std::move(model)), options_(std::move(options)) {
  std::set<int> wanted(options_.action_units.begin(), options_.action_units.end());
  if (wanted.empty()) {
    wanted.insert(kBlink);
    for (const ActionUnit& unit : model_->action_units()) wanted.insert(unit.number);
  }
  // A model that was trained on AU45 reports it like any other AU.
  blinks_ = std::ranges::count(model_->action_units(), kBlink, &ActionUnit::number) == 0 &&
            wanted.erase(kBlink) > 0;
  for (const int number : wanted) units_.push_back(&FindUnit(*model_, number));
  SetBaselines(options_.baselines);
}

void Analyzer::SetBaselines(std::vector<Baseline> baselines) {
  baselines.resize(std::max<size_t>(1, options_.tracking.regions.size()));
  shifts_.clear();
  for (const Baseline& baseline : baselines) {
    std::vector<float>& shifts = shifts_.emplace_back(units_.size());
    for (const auto& [number, probability] : baseline) {
      const ActionUnit& unit = FindUnit(*model_, number);
      if (std::isnan(probability) || probability < 0 || probability > 1) {
        throw Error("the baseline of {} is {}; it must be from 0 to 1", ActionUnitCode(number),
                    probability);
      }
      if (const auto at = std::ranges::find(units_, &unit); at != units_.end()) {
        // Only as far as it takes to keep the resting face clear of the threshold. Any more would
        // hide real actions, and raising a low one would turn noise into actions.
        const float highest =
            std::max(unit.resting_log_odds,
                     ToLogOdds(unit.on_threshold) - model_->faces().rules.baseline_margin);
        shifts[at - units_.begin()] = std::min(0.0F, highest - ToLogOdds(probability));
      }
    }
  }
}

// The stream's timestamps, made to run forward in bounded steps whatever a client sends.
void Analyzer::AdvanceClock(int64_t timestamp_us) {
  constexpr int64_t kUsualStep = 33'333;
  constexpr uint64_t kLongestStep = 60'000'000;
  if (last_timestamp_us_) {
    const uint64_t step = static_cast<uint64_t>(timestamp_us) - *last_timestamp_us_;
    time_us_ += timestamp_us > *last_timestamp_us_
                    ? static_cast<int64_t>(std::min(step, kLongestStep))
                    : kUsualStep;
  }
  last_timestamp_us_ = timestamp_us;
}

std::vector<FaceResult> Analyzer::Analyze(const Frame& frame) {
  AdvanceClock(frame.timestamp_us);
  if (!tracker_ || options_.still_pictures) {
    tracker_ = std::make_unique<FaceTracker>(model_->faces(), options_.tracking);
    histories_.clear();
  }
  std::erase_if(histories_, [this](const auto& entry) {
    return static_cast<float>(time_us_ - entry.second.time_us) / 1e6F >
           model_->faces().rules.forget_seconds;
  });
  std::vector<FaceResult> faces;
  for (const Sighting& sighting : tracker_->Update(frame, time_us_))
    faces.push_back(Describe(frame, sighting));
  overlooked_ = LookForOverlooked(frame, !faces.empty());
  // Faces that lie on their sides are found only by luck, so others have likely been missed.
  const auto lies = [](const FaceResult& face) {
    return face.success && std::abs(face.roll_deg) > 70;
  };
  if (!faces.empty() && std::ranges::all_of(faces, lies))
    overlooked_.turn_deg = 90 * static_cast<int>((4 - std::lround(faces[0].roll_deg / 90)) % 4);
  return faces;
}

FaceResult Analyzer::Describe(const Frame& frame, const Sighting& sighting) {
  const Rules& rules = model_->faces().rules;
  const FaceFit& fit = sighting.fit;
  History& history = histories_[sighting.id];
  const auto reduction = static_cast<float>(frame.reduction);
  const Similarity picture_from_pixels{reduction, cv::Point2f(1, 1) * (reduction - 1) / 2};
  const Shape landmarks = picture_from_pixels(fit.shape);
  if (options_.smoothing && history.landmarks) {
    Steady(*history.landmarks, landmarks, rules.landmark_tremor * reduction * fit.width());
  } else {
    history.landmarks = landmarks;
  }
  FaceResult face{
      .id = sighting.id,
      .region = sighting.region,
      .success = fit.can_be_judged(),
      .confidence = fit.confidence,
      .box = BoundingBox(*history.landmarks),
      .yaw_deg = fit.yaw_deg,
      .pitch_deg = fit.pitch_deg,
      .roll_deg = fit.roll_deg,
      .landmarks = *history.landmarks,
      .irises = {picture_from_pixels(fit.irises[0]), picture_from_pixels(fit.irises[1])},
      .brows_hidden = fit.hidden[kBrows],
      .eyes_hidden = fit.hidden[kEyes],
      .mouth_hidden = fit.hidden[kMouth]};
  if (face.success) {
    Judge(frame, sighting, history, face);
  } else {
    history.units.clear();
  }
  if (!face.eyes_hidden) {
    if (fit.lid_gap > rules.shut_lids) face.gaze = {fit.gaze_yaw_deg, fit.gaze_pitch_deg};
    if (blinks_) face.blink = history.blinks.Update(time_us_, fit.lid_gap, rules);
  }
  history.time_us = time_us_;
  return face;
}

void Analyzer::Judge(const Frame& frame, const Sighting& sighting, History& history,
                     FaceResult& face) const {
  const std::vector<float> measured = model_->LogOdds(frame.pixels, sighting.fit);
  const float seconds = static_cast<float>(time_us_ - history.time_us) / 1e6F;
  const float kept = std::exp(-seconds / model_->faces().rules.smoothing_seconds);
  history.units.resize(units_.size());
  face.action_units.reserve(units_.size());
  for (size_t i = 0; i < units_.size(); ++i) {
    const ActionUnit& unit = *units_[i];
    std::optional<History::Unit>& before = history.units[i];
    if (Hides(sighting.fit.hidden, unit.number)) {
      face.action_units.push_back({.hidden = true});
      before.reset();
      continue;
    }
    float log_odds = measured[&unit - model_->action_units().data()] + shifts_[sighting.region][i];
    if (before) log_odds = std::lerp(log_odds, before->log_odds, kept);
    face.action_units.push_back(unit.Judge(log_odds, before && before->present));
    if (options_.smoothing) before = {log_odds, face.action_units.back().present};
  }
}

Overlooked Analyzer::LookForOverlooked(const Frame& frame, bool any_face) {
  float width = tracker_->widest_too_small();
  int turn_deg = 0;
  if (any_face) {
    next_look_us_.reset();
  } else if (options_.still_pictures || (next_look_us_ && time_us_ >= *next_look_us_)) {
    // Ever more seldom, so that an empty room costs little.
    next_look_us_ = 2 * time_us_ + 1'000'000;
    const float least = tracker_->least_face();
    if (width == 0) width = FindSmallerFace(model_->faces(), frame.pixels, least);
    if (width == 0) turn_deg = FindTurnedFace(model_->faces(), frame.pixels, least);
  }
  return {static_cast<int>(width) * frame.reduction, turn_deg};
}

}  // namespace mien

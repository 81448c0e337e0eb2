#include "core/analysis/analyzer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.h"

namespace mien {
namespace {

constexpr float kSmoothingMicroseconds = 70'000;
// After a longer gap a face's past says nothing about its expression.
constexpr int64_t kForgetMicroseconds = 500'000;

const ActionUnit& FindUnit(const Model& model, int number) {
  const auto unit = std::ranges::find(model.action_units(), number, &ActionUnit::number);
  if (unit != model.action_units().end()) return *unit;
  std::vector<int> numbers;
  for (const ActionUnit& known : model.action_units()) numbers.push_back(known.number);
  throw Error("the model \"{}\" has no {}; it has AUs {}, and blinks ({}) on video", model.name(),
              ActionUnitCode(number), fmt::join(numbers, ", "), kBlink);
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
        shifts[at - units_.begin()] = unit.resting_log_odds - ToLogOdds(probability);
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
    tracker_.emplace(model_->faces(), options_.tracking);
    histories_.clear();
  }
  std::erase_if(histories_, [this](const auto& entry) {
    return time_us_ - entry.second.time_us > kForgetMicroseconds;
  });
  std::vector<FaceResult> faces;
  tracker_->Update(frame.pixels, time_us_, [&](const Sighting& sighting) {
    const FaceFit& fit = sighting.fit;
    faces.push_back({.id = sighting.id,
                     .region = sighting.region,
                     .success = fit.can_be_judged(),
                     .confidence = fit.confidence,
                     .box = fit.box,
                     .yaw_deg = fit.yaw_deg,
                     .pitch_deg = fit.pitch_deg,
                     .roll_deg = fit.roll_deg,
                     .landmarks = fit.shape});
    if (fit.can_be_judged()) Judge(sighting, faces.back());
  });
  std::ranges::sort(faces, {}, &FaceResult::id);
  return faces;
}

void Analyzer::Judge(const Sighting& sighting, FaceResult& face) {
  const std::vector<float> measured = model_->LogOdds(sighting.aligned);
  const auto [entry, is_new] = histories_.try_emplace(sighting.id);
  History& history = entry->second;
  history.log_odds.resize(units_.size());
  history.present.resize(units_.size());
  const bool remember = options_.smoothing && !is_new;
  const auto elapsed = static_cast<float>(time_us_ - history.time_us);
  const float kept = remember ? std::exp(-elapsed / kSmoothingMicroseconds) : 0;
  history.time_us = time_us_;

  face.action_units.reserve(units_.size());
  for (size_t i = 0; i < units_.size(); ++i) {
    const ActionUnit& unit = *units_[i];
    const float now = measured[&unit - model_->action_units().data()] + shifts_[sighting.region][i];
    history.log_odds[i] = std::lerp(now, history.log_odds[i], kept);
    face.action_units.push_back(unit.Judge(history.log_odds[i], remember && history.present[i]));
    history.present[i] = face.action_units.back().present;
  }
  if (blinks_ && !options_.still_pictures) {
    face.blink = Blink{history.blinks.Update(time_us_, EyeOpening(sighting.aligned.shape))};
  }
}

}  // namespace mien

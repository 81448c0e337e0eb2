#include "core/session/episodes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/base/error.h"

namespace mien {
namespace {

// Far enough inside int64_t that times can be added and subtracted, whatever a client sends.
constexpr int64_t kFarthestMicroseconds = int64_t{1} << 60;

// The time between selected frames, if the stream has enough of them.
int64_t SelectedStep(const v1::FrameSelection& selection) {
  const double rate = selection.frames_per_second();
  return rate > 0 ? std::llround(std::min(1e6 / rate, 1e15)) : 0;
}

std::optional<ActionUnitResult> WeakestOf(const v1::Face& face,
                                          const std::vector<size_t>& indices) {
  std::optional<ActionUnitResult> all;
  for (const size_t index : indices) {
    const std::optional<ActionUnitResult> unit = UnitOf(face, index);
    if (!unit) return std::nullopt;
    if (!all) all = unit;
    all->probability = std::min(all->probability, unit->probability);
    all->present = all->present && unit->present;
    // No intensity counts as the least.
    all->intensity = std::min(all->intensity, unit->intensity);
  }
  return all;
}

void NotePeak(const ActionUnitResult& unit, int64_t time_us, v1::Episode& episode) {
  episode.set_peak_us(time_us);
  episode.set_peak_probability(unit.probability);
  if (unit.intensity) episode.set_peak_intensity(*unit.intensity);
}

void EndEpisode(std::optional<v1::Episode>& open, int64_t time_us, Episodes& ended) {
  if (!open) return;
  open->set_offset_us(time_us);
  ended.Add(std::move(*open));
  open.reset();
}

}  // namespace

EpisodeTracker::EpisodeTracker(const v1::ModelInfo& model, const v1::StreamConfig& config,
                               Keep keep)
    : keep_(keep),
      selection_(config.selection()),
      frame_us_(std::max<int64_t>(33'333, SelectedStep(selection_))) {
  constexpr int kMostCombinations = 64;
  if (config.combinations_size() > kMostCombinations)
    throw LimitError("there are over {} combinations", kMostCombinations);
  const std::vector<int> units = UnitsOf(model);
  for (size_t i = 0; i < units.size(); ++i) subjects_.push_back({{units[i]}, {i}});
  for (const v1::Combination& combination : config.combinations()) {
    Subject subject;
    for (const int number :
         std::set<int>(combination.action_units().begin(), combination.action_units().end())) {
      const auto unit = std::ranges::find(units, number);
      if (unit == units.end()) {
        throw Error("a combination has {}, but the AUs that are reported are {}",
                    ActionUnitCode(number), fmt::join(units, ", "));
      }
      subject.numbers.push_back(number);
      subject.indices.push_back(unit - units.begin());
    }
    if (subject.numbers.size() < 2) throw Error("a combination needs at least two AUs");
    if (std::ranges::count(subjects_, subject.numbers, &Subject::numbers) == 0)
      subjects_.push_back(std::move(subject));
  }
}

void EpisodeTracker::Add(const v1::FrameResult& result, Episodes& ended) {
  if (result.dropped() || !result.error().empty()) return;
  const int64_t time_us = std::clamp(
      result.timestamp_us(), time_us_.value_or(-kFarthestMicroseconds), kFarthestMicroseconds);
  if (time_us_) {
    // A break in a live source, or time that a recorder skipped. A slow stream is not all breaks.
    constexpr int64_t kShortestBreak = 10'000'000;
    const int64_t step = time_us - *time_us_;
    const int64_t usual = std::max(last_step_us_.value_or(step), SelectedStep(selection_));
    const bool is_break = step > std::max(kShortestBreak, 2 * usual);
    if (!is_break && step > 0) frame_us_ = step;
    last_step_us_ = step;
    const int64_t length_us = std::min(step, frame_us_);
    EndFrame(length_us);
    if (is_break) Leave({}, *time_us_ + length_us, ended);
  }
  time_us_ = time_us;
  std::vector<PersonKey> judged;
  for (const v1::Face& face : result.faces()) {
    if (!face.success()) continue;
    judged.emplace_back(face.region(), face.region().empty() ? face.id() : 0);
    Follow(face, people_[judged.back()], ended);
  }
  Leave(std::move(judged), time_us, ended);
}

void EpisodeTracker::Finish(std::optional<int64_t> end_us, Episodes& ended) {
  if (!time_us_) return;
  int64_t length_us = frame_us_;
  // A selected frame stands for those that were passed over, of which the last has fewer.
  if (const int64_t step = SelectedStep(selection_); step > 0) {
    if (end_us && *end_us > *time_us_)
      length_us =
          std::min(std::min(*end_us, kFarthestMicroseconds) - *time_us_, std::max(step, frame_us_));
    const int64_t selection_end_us = std::min(selection_.end_us(), kFarthestMicroseconds);
    if (selection_end_us > std::max<int64_t>(0, *time_us_))
      length_us = std::min(length_us, selection_end_us - *time_us_);
  }
  EndFrame(length_us);
  Leave({}, *time_us_ + length_us, ended);
  time_us_.reset();
}

void EpisodeTracker::EndFrame(int64_t length_us) {
  const double seconds = static_cast<double>(length_us) / 1e6;
  for (const PersonKey& key : in_view_) {
    for (auto& [now, open, totals] : people_.at(key).courses) {
      if (!now) continue;
      ++totals.frames;
      totals.seconds += seconds;
      if (now->present) totals.present_seconds += seconds;
      if (now->intensity)
        totals.intensity_seconds = totals.intensity_seconds.value_or(0) + seconds * *now->intensity;
    }
  }
}

void EpisodeTracker::Follow(const v1::Face& face, Person& person, Episodes& ended) {
  const int64_t time_us = time_us_.value_or(0);
  person.courses.resize(subjects_.size());
  const bool is_another_face = std::exchange(person.face_id, face.id()) != face.id();
  for (size_t i = 0; i < subjects_.size(); ++i) {
    auto& [now, open, totals] = person.courses[i];
    now = WeakestOf(face, subjects_[i].indices);
    if (!now || !now->present || is_another_face) EndEpisode(open, time_us, ended);
    if (!now || !now->present) continue;
    if (!open) {
      ++totals.episodes;
      open.emplace().set_face_id(face.id());
      open->set_region(face.region());
      open->mutable_action_units()->Add(subjects_[i].numbers.begin(), subjects_[i].numbers.end());
      open->set_onset_us(time_us);
      NotePeak(*now, time_us, *open);
    } else if (std::pair(now->probability, now->intensity.value_or(0)) >
               std::pair(open->peak_probability(), open->peak_intensity())) {
      NotePeak(*now, time_us, *open);
    }
  }
}

void EpisodeTracker::Leave(std::vector<PersonKey> staying, int64_t time_us, Episodes& ended) {
  for (const PersonKey& key : in_view_) {
    if (std::ranges::count(staying, key) > 0) continue;
    for (Course& course : people_.at(key).courses) EndEpisode(course.open, time_us, ended);
    if (keep_ == Keep::kEpisodesOnly) people_.erase(key);
  }
  in_view_ = std::move(staying);
}

std::vector<UnitTotals> EpisodeTracker::Totals() const {
  std::vector<UnitTotals> all;
  for (const auto& [key, person] : people_) {
    for (size_t i = 0; i < subjects_.size(); ++i) {
      UnitTotals& totals = all.emplace_back(person.courses[i].totals);
      if (key.first.empty()) totals.face_id = key.second;
      totals.region = key.first;
      totals.action_units = subjects_[i].numbers;
    }
  }
  return all;
}

}  // namespace mien

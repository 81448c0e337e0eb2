#include "client/outputs/episodes.h"

#include <algorithm>
#include <cmath>

#include "common/csv_row.h"

namespace mien {

std::string Episodes::EventsHeader() {
  return "source,face_id,region,au,tier,onset,peak,offset,peak_probability,peak_intensity\n";
}

std::string Episodes::SummaryHeader() {
  return "source,face_id,region,au,frames,seconds,share_present,mean_intensity,episodes\n";
}

void Episodes::Add(const v1::FrameResult& result, std::string& events) {
  if (result.dropped()) return;
  if (last_) {
    // A longer gap is a break in a live source, or time that a recorder skipped.
    constexpr double kLongestFrameSeconds = 10;
    const double gap = SecondsOf(result) - SecondsOf(*last_);
    if (gap > 0 && gap <= kLongestFrameSeconds) frame_seconds_ = gap;
    Count(*last_, frame_seconds_, events);
    if (gap > kLongestFrameSeconds) EndAllBut({}, SecondsOf(*last_) + frame_seconds_, events);
  }
  last_ = result;
}

void Episodes::Finish(std::string& events) {
  if (!last_) return;
  Count(*last_, frame_seconds_, events);
  EndAllBut({}, SecondsOf(*last_) + frame_seconds_, events);
  last_.reset();
}

void Episodes::UnitTotals::Add(const ActionUnitResult& unit, double time, double seconds) {
  judged_seconds += seconds;
  if (unit.intensity) intensity_seconds = intensity_seconds.value_or(0) + seconds * *unit.intensity;
  if (!unit.present) return;
  present_seconds += seconds;
  if (!open) open = {time, time, unit};
  if (unit.probability > open->at_peak.probability) open = {open->onset, time, unit};
}

void Episodes::Count(const v1::FrameResult& result, double seconds, std::string& events) {
  const double time = SecondsOf(result);
  std::vector<Key> judged;
  for (const v1::Face& face : result.faces()) {
    if (!face.success()) continue;
    const Key& key = judged.emplace_back(face.region(), face.region().empty() ? face.id() : 0);
    Person& person = people_[key];
    if (person.frames++ == 0)
      person = {PersonOf(face), face.id(), 1, std::vector<UnitTotals>(units_.size())};
    for (size_t i = 0; i < units_.size(); ++i) {
      const std::optional<ActionUnitResult> unit = UnitOf(face, i);
      if (!unit || !unit->present || face.id() != person.face_id) EndEpisode(key, i, time, events);
      if (unit) person.units[i].Add(*unit, time, seconds);
    }
    person.face_id = face.id();
  }
  EndAllBut(judged, time, events);
}

void Episodes::EndAllBut(const std::vector<Key>& present, double time, std::string& events) {
  for (const Key& key : in_view_) {
    if (std::ranges::count(present, key) > 0) continue;
    for (size_t i = 0; i < units_.size(); ++i) EndEpisode(key, i, time, events);
  }
  in_view_ = present;
}

void Episodes::EndEpisode(const Key& key, size_t unit, double time, std::string& events) {
  Person& person = people_.at(key);
  const std::optional<Episode> episode = std::exchange(person.units[unit].open, std::nullopt);
  if (!episode) return;
  ++person.units[unit].episodes;
  const std::string code = ActionUnitCode(units_[unit]);
  CsvRow row(events);
  row.Text(source_)
      .Integer(person.face_id)
      .Text(key.first)
      .Text(code)
      .Text(person.name + " " + code);
  row.Number(episode->onset, 3).Number(episode->peak, 3).Number(time, 3);
  row.Number(episode->at_peak.probability, 3).Number(episode->at_peak.intensity, 2);
}

std::string Episodes::Summary() const {
  std::string text;
  // So that a file without a face does not go missing from the table.
  if (people_.empty()) CsvRow(text).Text(source_).Empty(3).Integer(0).Number(0, 3).Empty(3);
  for (const auto& [key, person] : people_) {
    for (size_t i = 0; i < units_.size(); ++i) {
      const UnitTotals& totals = person.units[i];
      if (totals.judged_seconds == 0) continue;
      CsvRow row(text);
      row.Text(source_).Number(key.first.empty() ? person.face_id : double{NAN}, 0).Text(key.first);
      row.Text(ActionUnitCode(units_[i])).Integer(person.frames).Number(totals.judged_seconds, 3);
      row.Number(totals.present_seconds / totals.judged_seconds, 4);
      row.Number(totals.intensity_seconds.value_or(NAN) / totals.judged_seconds, 3)
          .Integer(totals.episodes);
    }
  }
  return text;
}

}  // namespace mien

#include "client/outputs/timeline.h"

#include <nlohmann/json.hpp>

#include "common/page.h"

namespace mien {

const char* TimelineScript();

namespace {

constexpr char kNoFace = '!';

// Later in the alphabet is stronger, so that merging steps takes the maximum.
char Letter(const std::optional<ActionUnitResult>& unit) {
  if (!unit) return kNoFace;
  return static_cast<char>((unit->present ? 'a' : 'A') + std::lround(25 * unit->probability));
}

}  // namespace

void Timeline::Add(const v1::FrameResult& result) {
  if (result.dropped()) return;
  const double seconds = std::max(SecondsOf(result), last_seconds_);
  for (const v1::Face& face : result.faces()) {
    if (!face.success()) continue;
    Track& track = tracks_.try_emplace(PersonOf(face), Track{StepAt(seconds)}).first->second;
    const auto size_needed = [&] {
      return (StepAt(seconds) - std::min(StepAt(seconds), track.first_step) + 1) * units_;
    };
    while (cells_ - track.cells.size() + size_needed() > most_cells_ + 2 * units_ * tracks_.size())
      Coarsen();
    // Where frames are slower than steps, a face that stays in view fills the steps between.
    const bool stayed = !track.cells.empty() &&
                        track.first_step + track.cells.size() / units_ > StepAt(last_seconds_);
    while (track.cells.size() < size_needed()) {
      const bool between = track.cells.size() < size_needed() - units_;
      track.cells += stayed && between ? track.cells[track.cells.size() - units_] : kNoFace;
      ++cells_;
    }
    for (size_t i = 0; i < units_; ++i) {
      char& cell = track.cells[track.cells.size() - units_ + i];
      cell = std::max(cell, Letter(UnitOf(face, i)));
    }
  }
  last_seconds_ = seconds;
}

void Timeline::Coarsen() {
  step_seconds_ *= 2;
  cells_ = 0;
  for (auto& [name, track] : tracks_) {
    Track merged{track.first_step / 2};
    for (size_t i = 0; i < track.cells.size(); ++i) {
      const size_t at =
          ((track.first_step + i / units_) / 2 - merged.first_step) * units_ + i % units_;
      if (at == merged.cells.size()) merged.cells += kNoFace;
      merged.cells[at] = std::max(merged.cells[at], track.cells[i]);
    }
    track = std::move(merged);
    cells_ += track.cells.size();
  }
}

nlohmann::json Timeline::ToJson(const std::string& source) const {
  nlohmann::json tracks = nlohmann::json::array();
  for (const auto& [name, track] : tracks_)
    tracks.push_back({{"name", name}, {"first", track.first_step}, {"cells", track.cells}});
  return {{"source", source},
          {"step", step_seconds_},
          {"steps", StepAt(last_seconds_) + 1},
          {"tracks", tracks}};
}

std::string TimelinePage(const Layout& layout, const nlohmann::json& timelines) {
  nlohmann::json data = {{"model", layout.model.name()},
                         {"checksum", layout.model.checksum()},
                         {"timelines", timelines}};
  for (const int unit : layout.Units())
    data["units"].push_back(ActionUnitCode(unit) + " " + std::string(ActionUnitName(unit)));
  return MakePage("Action Units over time", data, TimelineScript());
}

}  // namespace mien

#include "client/outputs/timeline.h"

extern "C" {
#include <libavutil/base64.h>
}

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/page.h"
#include "common/web/views.h"

namespace mien {

const char* TimelineMarkup();
const char* TimelineScript();

namespace {

constexpr size_t kBoxBytes = 8;

// Stronger is larger, so that merging steps takes the maximum. 0 is a step without the face.
std::array<uint8_t, 2> CellOf(const std::optional<ActionUnitResult>& unit) {
  constexpr int kNotJudged = 1;
  constexpr int kAbsent = 2;
  constexpr int kPresent = 128;
  if (!unit) return {kNotJudged, 0};
  return {static_cast<uint8_t>((unit->present ? kPresent : kAbsent) +
                               std::lround(100 * unit->probability)),
          static_cast<uint8_t>(unit->intensity ? 1 + std::lround(50 * *unit->intensity) : 0)};
}

// In ten-thousandths of the picture, high byte first.
std::array<uint8_t, kBoxBytes> BoxBytesOf(const v1::Box& box, const v1::FrameResult& frame) {
  const std::array<float, 4> pixels = {box.x(), box.y(), box.width(), box.height()};
  std::array<uint8_t, kBoxBytes> bytes{};
  for (size_t i = 0; i < pixels.size(); ++i) {
    const double side = std::max(1U, i % 2 == 0 ? frame.width() : frame.height());
    const auto share =
        static_cast<uint16_t>(std::lround(1e4 * std::clamp(pixels[i] / side, -3.0, 3.0)));
    bytes[2 * i] = share >> 8;
    bytes[2 * i + 1] = share & 0xFF;
  }
  return bytes;
}

std::string Base64Of(const std::vector<uint8_t>& bytes) {
  std::string text(AV_BASE64_SIZE(bytes.size()), '\0');
  av_base64_encode(text.data(), static_cast<int>(text.size()), bytes.data(),
                   static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

// Relative, so that the page and its recordings can be moved together.
std::string LinkTo(const Path& file, const Path& page) {
  const auto whole = [](const Path& path) {
    return std::filesystem::absolute(path).lexically_normal();
  };
  std::string link;
  for (const unsigned char byte :
       whole(file).lexically_relative(whole(page).parent_path()).string()) {
    const bool is_plain = std::isalnum(byte) != 0 || byte == '/' || byte == '.';
    link += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return link;
}

nlohmann::json ModelJson(const v1::ModelInfo& model) {
  nlohmann::json units = nlohmann::json::array();
  for (const v1::ActionUnitInfo& unit : model.action_units()) {
    units.push_back({{"number", unit.number()},
                     {"name", unit.name()},
                     {"threshold", unit.threshold()},
                     {"auc", unit.auc()},
                     {"f1", unit.f1()},
                     {"positives", unit.positives()}});
  }
  return {{"name", model.name()},
          {"checksum", model.checksum()},
          {"description", model.description()},
          {"blinks", model.blinks()},
          {"action_units", units}};
}

}  // namespace

void Timeline::Add(const v1::FrameResult& result) {
  if (result.dropped()) return;
  const double seconds = std::max(SecondsOf(result), last_seconds_);
  if (frames_++ == 0) first_seconds_ = last_seconds_ = seconds;
  if (result.width() > 0) size_ = {result.width(), result.height()};
  std::map<std::string, const v1::Face*> faces;
  for (const v1::Face& face : result.faces()) {
    if (face.success()) faces[PersonOf(face)] = &face;
  }
  if (!faces.empty()) ++judged_frames_;
  // Where frames are slower than steps, each fills the steps until the next. A face that has left
  // is not carried across a break in the stream.
  for (const std::string& name : std::exchange(in_view_, {}))
    HoldUntil(tracks_.at(name), faces.contains(name) ? seconds : std::min(seconds, EndSeconds()));
  for (const auto& [name, face] : faces) {
    Track& track = tracks_.try_emplace(name, Track{StepAt(seconds)}).first->second;
    Bytes cells(cell_bytes_);
    for (size_t i = 0; i < cell_bytes_ / 2; ++i)
      std::ranges::copy(CellOf(UnitOf(*face, i)), &cells[2 * i]);
    Put(track, MakeRoom(track, seconds), cells.data(), BoxBytesOf(face->box(), result).data());
    in_view_.push_back(name);
  }
  frame_seconds_ = seconds - std::exchange(last_seconds_, seconds);
}

size_t Timeline::MakeRoom(const Track& track, double seconds) {
  const auto step = [&] { return StepAt(seconds) - std::min(StepAt(seconds), track.first_step); };
  // Merging cannot make a track shorter than two steps.
  const size_t most_steps = most_bytes_ / (cell_bytes_ + kBoxBytes) + 2 * tracks_.size();
  while (steps_of_all_ - track.steps + step() >= most_steps) Coarsen();
  return step();
}

void Timeline::HoldUntil(Track& track, double seconds) {
  const size_t end = MakeRoom(track, seconds);
  if (track.steps >= end) return;
  const Bytes cells(track.cells.end() - static_cast<ptrdiff_t>(cell_bytes_), track.cells.end());
  const Bytes box(track.boxes.end() - kBoxBytes, track.boxes.end());
  while (track.steps < end) Put(track, track.steps, cells.data(), box.data());
}

void Timeline::Put(Track& track, size_t step, const uint8_t* cells, const uint8_t* box) {
  if (step >= track.steps) {
    steps_of_all_ += step + 1 - track.steps;
    track.steps = step + 1;
    track.cells.resize(track.steps * cell_bytes_);
    track.boxes.resize(track.steps * kBoxBytes);
  }
  uint8_t* merged = &track.cells[step * cell_bytes_];
  for (size_t i = 0; i < cell_bytes_; ++i) merged[i] = std::max(merged[i], cells[i]);
  if (cells[0] != 0) std::copy_n(box, kBoxBytes, &track.boxes[step * kBoxBytes]);
}

void Timeline::Coarsen() {
  step_seconds_ *= 2;
  steps_of_all_ = 0;
  for (auto& [name, track] : tracks_) {
    Track merged{track.first_step / 2};
    for (size_t i = 0; i < track.steps; ++i) {
      Put(merged, (track.first_step + i) / 2 - merged.first_step, &track.cells[i * cell_bytes_],
          &track.boxes[i * kBoxBytes]);
    }
    track = std::move(merged);
  }
}

nlohmann::json Timeline::ToJson(const std::string& source) {
  for (const std::string& name : in_view_) HoldUntil(tracks_.at(name), EndSeconds());
  nlohmann::json tracks = nlohmann::json::array();
  for (const auto& [name, track] : tracks_) {
    tracks.push_back({{"name", name},
                      {"first", track.first_step},
                      {"cells", Base64Of(track.cells)},
                      {"boxes", Base64Of(track.boxes)}});
  }
  return {{"source", source},
          {"step", step_seconds_},
          {"first", StepAt(first_seconds_)},
          {"steps", std::max(StepAt(last_seconds_) + 1, StepAt(EndSeconds()))},
          {"frames", frames_},
          {"judged", judged_frames_},
          {"width", size_.first},
          {"height", size_.second},
          {"tracks", std::move(tracks)}};
}

std::string TimelinePage(const Layout& layout, nlohmann::json timelines, const Path& path) {
  for (nlohmann::json& timeline : timelines) {
    const Path source = timeline["source"].get<std::string>();
    if (std::error_code error; std::filesystem::is_regular_file(source, error))
      timeline["link"] = LinkTo(source, path);
  }
  const nlohmann::json data = {{"model", ModelJson(layout.model)},
                               {"timelines", std::move(timelines)}};
  std::string page = TimelineMarkup();
  page.insert(page.find("<style>") + std::strlen("<style>"), ThemeStyle());
  return page.insert(page.find("</body>"),
                     fmt::format("{}\n<script type=\"module\">\n{}</script>\n", DataElement(data),
                                 JoinedWithViews(TimelineScript())));
}

}  // namespace mien

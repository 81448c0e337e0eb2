#include "client/cli/closing_line.h"

#include <fmt/format.h>

#include "common/signals.h"

namespace mien {
namespace {

// The least that --min-face takes.
constexpr uint32_t kSmallestFace = 20;

// "a.mp4", or "a.mp4 and 3 more", of the inputs whose outcome is `wanted`; and that first outcome.
template <typename Wanted>
std::pair<std::string, const JobOutcome*> FindInputsThat(const Run& run,
                                                         const std::vector<JobOutcome>& outcomes,
                                                         Wanted wanted) {
  const auto first = std::ranges::find_if(outcomes, wanted);
  if (first == outcomes.end()) return {};
  const auto more = std::ranges::count_if(outcomes, wanted) - 1;
  return {run.batch.inputs()[first - outcomes.begin()].name +
              (more > 0 ? fmt::format(" and {} more", more) : ""),
          &*first};
}

bool HasSmallFaces(const JobOutcome& outcome) { return outcome.overlooked_pixels > 0; }

bool SeemsTurned(const JobOutcome& outcome) {
  // A face on its side is found in some frames by luck.
  return outcome.overlooked_turn_deg > 0 && 10 * outcome.frames_with_face < 9 * outcome.frames;
}

bool IsUnexplained(const JobOutcome& outcome) {
  return outcome.frames > 0 && outcome.frames_with_face == 0 && !SeemsTurned(outcome);
}

std::string Advice(const Run& run, const std::vector<JobOutcome>& outcomes) {
  std::string advice;
  if (const auto [names, first] = FindInputsThat(run, outcomes, HasSmallFaces); first != nullptr) {
    uint32_t pixels = first->overlooked_pixels;
    for (const JobOutcome& outcome : outcomes) {
      if (HasSmallFaces(outcome)) pixels = std::min(pixels, outcome.overlooked_pixels);
    }
    advice += fmt::format("; faces of about {} pixels were passed over in {}: try --min-face {}",
                          pixels, names, std::max(kSmallestFace, 4 * pixels / 5));
  }
  if (const auto [names, first] = FindInputsThat(run, outcomes, SeemsTurned); first != nullptr) {
    const uint32_t degrees = first->overlooked_turn_deg;
    const char* sideways = degrees == 90 ? "transpose=clock" : "transpose=cclock";
    advice += fmt::format(
        "; the picture seems to be turned in {}: turn it {} degrees clockwise (ffmpeg -vf {})",
        names, degrees, degrees == 180 ? "hflip,vflip" : sideways);
  }
  const auto unclear = [](const JobOutcome& outcome) {
    return IsUnexplained(outcome) && outcome.frames_unclear > 0;
  };
  if (const auto [names, first] = FindInputsThat(run, outcomes, unclear); first != nullptr)
    advice +=
        fmt::format("; the faces in {} are too small, turned, dark or covered to judge", names);
  const auto faceless = [](const JobOutcome& outcome) {
    return IsUnexplained(outcome) && outcome.frames_unclear == 0 && !HasSmallFaces(outcome);
  };
  if (const auto [names, first] = FindInputsThat(run, outcomes, faceless); first != nullptr) {
    advice +=
        fmt::format("; no face was found in {}: check that the picture is upright{}{}", names,
                    run.batch.layout().regions ? " and that a region holds the face's centre" : "",
                    run.arguments.min_face == kSmallestFace ? "" : ", or try --min-face 20");
  }
  return advice;
}

}  // namespace

std::string ClosingLine(const Run& run, const std::vector<JobOutcome>& outcomes, double seconds) {
  InputOutcome total;
  for (const JobOutcome& outcome : outcomes) {
    total.frames += outcome.frames;
    total.frames_with_face += outcome.frames_with_face;
    total.dropped += outcome.dropped;
  }
  const auto some = [](int64_t count, const char* what) {
    return count > 0 ? fmt::format(", {} {}", count, what) : "";
  };
  const int64_t done = std::ranges::count(outcomes, "", &JobOutcome::failure);
  const v1::ModelInfo& model = run.batch.layout().model;
  return fmt::format(
      "{} of {} inputs done{}{}; {} frames, {:.1f}% with a face{}; {:.1f} s; model {} {:.12}{}",
      done, outcomes.size(),
      some(std::ranges::count_if(outcomes, &JobOutcome::was_done_before), "of them before"),
      some(std::ssize(outcomes) - done, StopRequested() ? "stopped or failed" : "failed"),
      total.frames,
      100.0 * static_cast<double>(total.frames_with_face) /
          static_cast<double>(std::max<int64_t>(1, total.frames)),
      some(total.dropped, "dropped"), seconds, model.name(), model.checksum(),
      Advice(run, outcomes));
}

}  // namespace mien

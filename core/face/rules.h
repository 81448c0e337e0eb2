#pragma once

#include <string_view>
#include <vector>

namespace mien {

// The thresholds that results depend on, besides each AU's own. A bundle stores each by its name.
// Lengths are in widths of the face, unless the name gives a unit.
struct Rules {
  struct Field {
    std::string_view name;
    float Rules::* value;
    // What a new bundle starts with.
    float usual;
    float least;
    float most;
  };
  static const std::vector<Field>& Fields();

  // Each at its usual value.
  Rules();

  // Searching. Each size of face has a turn once a round, where enough of a face-sized patch has
  // changed by enough. Every tenth turn less will do, for the face that a small last movement
  // turned toward the camera.
  float search_round_seconds{};
  float changed_greys{};
  float changed_share_of_grey{};
  float changed_patch{};
  float slightly_changed_patch{};
  // A face is reported from this share of the least size that was asked for.
  float size_tolerance{};

  // A candidate needs this score, and becomes a face if the face network's log-odds and this many
  // times the detector's add up to enough.
  float candidate_score{};
  float detector_weight{};
  float new_face_log_odds{};

  // The network is run again until its crop moves and turns by less than this.
  float settled_when_found{};
  float settled_when_followed{};
  float most_passes{};

  // A part is judged if it is less likely than this to be covered, and this much of it is in the
  // picture.
  float covered_brows{};
  float covered_eyes{};
  float covered_mouth{};
  float part_in_picture{};
  // Beyond any of these no part is.
  float most_yaw_deg{};
  float most_pitch_deg{};
  float least_judged_pixels{};
  float least_contrast_greys{};

  // Two boxes hold one face if they share this much of the smaller.
  float same_place{};
  // With no room left, a face this many times as wide takes over from the smallest.
  float takeover{};
  // A face that is out of sight keeps its id this long, if it comes back this near.
  float memory_seconds{};
  float return_distance{};
  float retry_seconds{};
  // A face keeps its id while it resembles some look that it has had by this much. Looks that are
  // more alike than the second are kept as one.
  float same_person{};
  float same_look{};
  // In place of the first, once someone else has been seen in its place.
  float same_after_another{};
  // A cover, or twice any of these three changes, adds this much to a resemblance.
  float same_pose_deg{};
  float same_lids{};
  float same_expression{};
  float excused_change{};
  // It has faded into another person if, for `unfamiliar_seconds`, it resembles none of its looks
  // from `fade_seconds` ago or more by this much, though one has its pose.
  float same_after_fade{};
  float fade_seconds{};
  float unfamiliar_seconds{};

  // AUs follow their measurements with this time constant, and start afresh after a longer gap.
  float smoothing_seconds{};
  float forget_seconds{};
  // Landmarks follow smaller movements only slowly.
  float landmark_tremor{};
  // A baseline is lowered to this many log-odds under its AU's threshold.
  float baseline_margin{};

  // Blinks. A closure is the share of the lids' gap that is lost within `blink_fall_seconds`.
  float blink_frame_seconds{};
  float blink_fall_seconds{};
  float blink_longest_seconds{};
  float blink_least_fall{};
  // The first is a blink at once; the second only when the lids rise again by the third.
  float full_closure{};
  float partial_closure{};
  float blink_rebound{};
  // Below this gap, in widths of the eye, there is no gaze.
  float shut_lids{};
};

}  // namespace mien

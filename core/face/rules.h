#pragma once

#include <string_view>
#include <vector>

namespace mien {

// The thresholds that results depend on, besides each AU's own. A bundle stores each by its name;
// the values here are those that a new one starts with. Lengths are in widths of the face, unless
// the name gives a unit.
struct Rules {
  struct Field {
    std::string_view name;
    float Rules::* value;
    float least;
    float most;
  };
  static const std::vector<Field>& Fields();

  // Searching. Each size of face has a turn once a round, where enough of a face-sized patch has
  // changed by enough. Every tenth turn less will do, for the face that a small last movement
  // turned toward the camera.
  float search_round_seconds = 0.4F;
  float changed_greys = 3;
  float changed_share_of_grey = 0.0625F;
  float changed_patch = 0.35F;
  float slightly_changed_patch = 0.12F;
  // A face is reported from this share of the least size that was asked for.
  float size_tolerance = 0.8F;

  // A candidate needs this score, and becomes a face if the face network's log-odds and this many
  // times the detector's add up to enough.
  float candidate_score = 0.3F;
  float detector_weight = 3;
  float new_face_log_odds = 2;

  // The network is run again until its crop moves and turns by less than this.
  float settled_when_found = 0.015F;
  float settled_when_followed = 0.05F;
  float most_passes = 4;

  // A part is judged if it is less likely than this to be covered, and this much of it is in the
  // picture.
  float covered_brows = 0.5F;
  float covered_eyes = 0.5F;
  float covered_mouth = 0.4F;
  float part_in_picture = 0.7F;
  // Beyond any of these no part is.
  float most_yaw_deg = 72;
  float most_pitch_deg = 55;
  float least_judged_pixels = 24;
  float least_contrast_greys = 1.5F;

  // Two boxes hold one face if they share this much of the smaller.
  float same_place = 0.5F;
  // With no room left, a face this many times as wide takes over from the smallest.
  float takeover = 1.25F;
  // A face that is out of sight keeps its id this long, if it comes back this near.
  float memory_seconds = 10;
  float return_distance = 2;
  float retry_seconds = 0.09F;
  // A face keeps its id while it resembles some look that it has had by this much. Looks that are
  // more alike than the second are kept as one.
  float same_person = 0.79F;
  float same_look = 0.92F;
  // A cover, or twice either of these changes, adds this much to a resemblance.
  float same_pose_deg = 6;
  float same_lids = 0.1F;
  float excused_change = 0.2F;
  // It has faded into another person if, for `unfamiliar_seconds`, it resembles none of its looks
  // from `fade_seconds` ago or more by this much, though one has its pose and expression.
  float same_after_fade = 0.6F;
  float fade_seconds = 1.2F;
  float unfamiliar_seconds = 0.1F;
  float same_expression = 0.6F;

  // AUs follow their measurements with this time constant, and start afresh after a longer gap.
  float smoothing_seconds = 0.07F;
  float forget_seconds = 0.5F;
  // Landmarks follow smaller movements only slowly.
  float landmark_tremor = 0.008F;
  // A baseline is lowered to this many log-odds under its AU's threshold.
  float baseline_margin = 1.5F;

  // Blinks. A closure is the share of the lids' gap that is lost within `blink_fall_seconds`.
  float blink_frame_seconds = 0.11F;
  float blink_fall_seconds = 0.17F;
  float blink_longest_seconds = 0.5F;
  float blink_least_fall = 0.05F;
  // The first is a blink at once; the second only when the lids rise again by the third.
  float full_closure = 0.72F;
  float partial_closure = 0.35F;
  float blink_rebound = 0.4F;
  // Below this gap, in widths of the eye, there is no gaze.
  float shut_lids = 0.08F;
};

}  // namespace mien

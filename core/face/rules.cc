#include "core/face/rules.h"

namespace mien {

const std::vector<Rules::Field>& Rules::Fields() {
  static const std::vector<Field> kFields = {
      {"search_round_seconds", &Rules::search_round_seconds, 0.4F, 0.01F, 60},
      {"changed_greys", &Rules::changed_greys, 3, 1, 255},
      {"changed_share_of_grey", &Rules::changed_share_of_grey, 0.0625F, 0, 1},
      {"changed_patch", &Rules::changed_patch, 0.35F, 0, 1},
      {"slightly_changed_patch", &Rules::slightly_changed_patch, 0.12F, 0, 1},
      {"size_tolerance", &Rules::size_tolerance, 0.8F, 0, 1},
      {"candidate_score", &Rules::candidate_score, 0.25F, 0.05F, 1},
      {"detector_weight", &Rules::detector_weight, 3, -20, 20},
      {"new_face_log_odds", &Rules::new_face_log_odds, 7, -20, 20},
      {"settled_when_found", &Rules::settled_when_found, 0.025F, 0, 1},
      {"settled_when_followed", &Rules::settled_when_followed, 0.05F, 0, 1},
      {"most_passes", &Rules::most_passes, 4, 1, 8},
      {"covered_brows", &Rules::covered_brows, 0.1F, 0, 1},
      {"covered_eyes", &Rules::covered_eyes, 0.04F, 0, 1},
      {"covered_mouth", &Rules::covered_mouth, 0.025F, 0, 1},
      {"part_in_picture", &Rules::part_in_picture, 0.7F, 0, 1},
      {"most_yaw_deg", &Rules::most_yaw_deg, 72, 1, 255},
      {"most_pitch_deg", &Rules::most_pitch_deg, 55, 1, 255},
      {"least_judged_pixels", &Rules::least_judged_pixels, 24, 1, 255},
      {"least_contrast_greys", &Rules::least_contrast_greys, 1.5F, 1, 255},
      {"same_place", &Rules::same_place, 0.5F, 0, 1},
      {"takeover", &Rules::takeover, 1.25F, 1, 100},
      {"memory_seconds", &Rules::memory_seconds, 10, 0, 60},
      {"return_distance", &Rules::return_distance, 2, -20, 20},
      {"retry_seconds", &Rules::retry_seconds, 0.09F, 0, 60},
      {"same_person", &Rules::same_person, 0.81F, 0, 1},
      {"same_look", &Rules::same_look, 0.92F, 0, 1},
      {"same_after_another", &Rules::same_after_another, 0.87F, 0, 1},
      {"same_pose_deg", &Rules::same_pose_deg, 6, 1, 255},
      {"same_lids", &Rules::same_lids, 0.1F, 0.01F, 1},
      {"same_expression", &Rules::same_expression, 0.6F, 0.01F, 10},
      {"excused_change", &Rules::excused_change, 0.2F, 0, 1},
      {"same_after_fade", &Rules::same_after_fade, 0.62F, 0, 1},
      {"fade_seconds", &Rules::fade_seconds, 1.2F, 0, 60},
      {"unfamiliar_seconds", &Rules::unfamiliar_seconds, 0.35F, 0, 60},
      {"smoothing_seconds", &Rules::smoothing_seconds, 0.07F, 0.01F, 60},
      {"forget_seconds", &Rules::forget_seconds, 0.5F, 0, 60},
      {"landmark_tremor", &Rules::landmark_tremor, 0.008F, 1e-4F, 1},
      {"baseline_margin", &Rules::baseline_margin, 1.5F, -20, 20},
      {"blink_frame_seconds", &Rules::blink_frame_seconds, 0.11F, 0, 60},
      {"blink_fall_seconds", &Rules::blink_fall_seconds, 0.17F, 0, 60},
      {"blink_longest_seconds", &Rules::blink_longest_seconds, 0.5F, 0, 60},
      {"blink_least_fall", &Rules::blink_least_fall, 0.04F, 0, 1},
      {"full_closure", &Rules::full_closure, 0.72F, 0, 1},
      {"partial_closure", &Rules::partial_closure, 0.27F, 0, 1},
      {"blink_rebound", &Rules::blink_rebound, 0.4F, 0, 1},
      {"shut_lids", &Rules::shut_lids, 0.08F, 0, 1},
  };
  return kFields;
}

Rules::Rules() {
  for (const Field& field : Fields()) this->*field.value = field.usual;
}

}  // namespace mien

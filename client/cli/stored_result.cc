#include "client/cli/stored_result.h"

#include <google/protobuf/util/json_util.h>

#include "common/json_text.h"
#include "common/program.h"
#include "core/base/error.h"
#include "core/base/sha256.h"

namespace mien {
namespace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobOutcome, checksum, frames, frames_with_face,
                                                frames_unclear, dropped, overlooked_pixels,
                                                overlooked_turn_deg, pieces)

nlohmann::json MessageJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  options.preserve_proto_field_names = true;
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(message, &text, options).ok())
    throw Error("a region's name is not UTF-8");
  return nlohmann::json::parse(text);
}

JobOutcome ReadOutcome(nlohmann::json saved) {
  // Any other piece is in the form of an older release.
  nlohmann::json& pieces = saved.at("pieces");
  for (auto piece = pieces.begin(); piece != pieces.end();)
    piece = piece->is_string() ? std::next(piece) : pieces.erase(piece);
  JobOutcome outcome;
  from_json(saved, outcome);
  for (const nlohmann::json& face : saved["resting_faces"]) {
    if (!google::protobuf::util::JsonStringToMessage(face.dump(),
                                                     &outcome.resting_faces.emplace_back())
             .ok()) {
      throw Error("a stored resting face is damaged");
    }
  }
  return outcome;
}

}  // namespace

StoredResult::StoredResult(const Path& out_dir, Path path, const Input& input,
                           nlohmann::json settings)
    : path_(std::move(path)),
      record_path_(out_dir / ".mien" /
                   (input.mirror.string() + path_.extension().string() + ".json")),
      live_(input.is_live()) {
  std::string content;
  for (const Path& file : input.files) content += Sha256OfFile(file);
  origin_ = {{"input", input.files.size() == 1 ? content : Sha256(content)},
             {"settings", std::move(settings)}};
}

std::optional<JobOutcome> StoredResult::Find(const std::string& checksum) const {
  if (!std::filesystem::exists(path_)) return std::nullopt;
  const auto refuse = [&](const char* why) {
    return Error("{} exists{}; --force replaces it", path_.string(), why);
  };
  if (live_ || !std::filesystem::exists(record_path_)) throw refuse("");
  try {
    nlohmann::json saved = nlohmann::json::parse(ReadFile(record_path_));
    if (saved.at("input") != origin_["input"]) throw refuse(", made from another input");
    // An upgrade must not make a batch start again.
    const auto settings = [](const nlohmann::json& origin) {
      nlohmann::json chosen = origin.at("settings");
      chosen.erase("version");
      return chosen;
    };
    if (settings(saved) != settings(origin_)) throw refuse(", made with other settings");
    if (saved.at("checksum") != checksum) throw refuse(", made with another model");
    if (std::filesystem::is_empty(path_) ||
        (saved.contains("results") && saved["results"] != Sha256OfFile(path_))) {
      throw refuse(", but has changed since it was written");
    }
    return ReadOutcome(std::move(saved));
  } catch (const nlohmann::json::exception&) {
    throw refuse(", and its record is damaged");
  }
}

void StoredResult::Commit(PendingFile& results, const JobOutcome& outcome) const {
  results.Flush();
  nlohmann::json saved = origin_;
  to_json(saved, outcome);
  saved["results"] = Sha256OfFile(results.partial_path());
  saved["resting_faces"] = RestingFacesJson(outcome.resting_faces);
  // In this order, a kill never leaves results beside the record of other results.
  std::filesystem::remove(path_);
  WriteFile(record_path_, JsonText(saved));
  results.Commit();
}

nlohmann::json SettingsJson(const Run& run, size_t index) {
  v1::StreamConfig config = run.batch.ConfigOf(index);
  // An overlay's landmarks change no row.
  config.mutable_options()->set_landmarks(run.arguments.landmarks);
  nlohmann::json settings = {{"options", MessageJson(config.options())},
                             {"selection", MessageJson(config.selection())},
                             {"sequence_fps", run.arguments.request.sequence_fps.value_or(0)},
                             {"version", Version()}};
  if (run.batch.layout().openface) settings["format"] = "openface";
  return settings;
}

nlohmann::json RestingFacesJson(const std::vector<v1::RestingFace>& faces) {
  nlohmann::json all = nlohmann::json::array();
  for (const v1::RestingFace& face : faces) {
    all.push_back(MessageJson(face));
    all.back().erase("error");
  }
  return all;
}

}  // namespace mien

#include "client/cli/record.h"

#include <google/protobuf/util/json_util.h>

#include "common/json_text.h"
#include "core/base/error.h"
#include "core/base/sha256.h"

namespace mien {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, checksum, frames, frames_with_face, dropped, pieces)

StoredResult::StoredResult(const Path& out_dir, const Input& input, const std::string& extension,
                           nlohmann::json settings)
    : path_(out_dir / (input.mirror.string() + extension)),
      record_path_(out_dir / ".mien" / (input.mirror.string() + extension + ".json")),
      live_(input.is_live()) {
  std::string content;
  for (const Path& file : input.files) content += Sha256OfFile(file);
  origin_ = {{"input", input.files.size() == 1 ? content : Sha256(content)},
             {"settings", std::move(settings)}};
}

std::optional<Record> StoredResult::Find(const std::string& checksum) const {
  if (!std::filesystem::exists(path_)) return std::nullopt;
  const auto refuse = [&](const char* why) {
    return Error("{} exists{}; --force replaces it", path_.string(), why);
  };
  if (live_ || !std::filesystem::exists(record_path_)) throw refuse("");
  try {
    const nlohmann::json saved = nlohmann::json::parse(ReadFile(record_path_));
    if (saved.at("input") != origin_["input"]) throw refuse(", made from another input");
    // An upgrade must not make a batch start again.
    const auto settings = [](const nlohmann::json& origin) {
      nlohmann::json chosen = origin.at("settings");
      chosen.erase("version");
      return chosen;
    };
    if (settings(saved) != settings(origin_)) throw refuse(", made with other settings");
    if (saved.at("checksum") != checksum) throw refuse(", made with another model");
    return saved.get<Record>();
  } catch (const nlohmann::json::exception&) {
    throw refuse(", and its record is damaged");
  }
}

void StoredResult::Commit(PendingFile& results, const Record& record) const {
  nlohmann::json saved = record;
  saved.update(origin_);
  // In this order, a kill never leaves results beside the record of other results.
  results.Flush();
  std::filesystem::remove(path_);
  WriteFile(record_path_, JsonText(saved));
  results.Commit();
}

nlohmann::json ConfigJson(const v1::StreamConfig& config) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(config, &text, options).ok())
    throw UsageError("a region's name is not UTF-8");
  const nlohmann::json json = nlohmann::json::parse(text);
  return {{"options", json["options"]}, {"selection", json["selection"]}};
}

}  // namespace mien

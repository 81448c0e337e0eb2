#include "server/stream/model_repository.h"

#include <sys/stat.h>

#include "common/json_text.h"
#include "core/base/error.h"
#include "server/stream/log.h"

namespace mien {

ModelRepository::ModelRepository(Path place, Metrics& metrics)
    : place_(std::move(place)), metrics_(metrics) {
  Refresh();
  if (!models_.empty()) return;
  if (!last_failure_.empty()) throw Error("{}", last_failure_);
  throw Error("there is no .mien bundle in {}", place_.string());
}

std::map<Path, ModelRepository::Stamp> ModelRepository::Scan() const {
  std::map<Path, Stamp> stamps;
  const auto add = [&](const Path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    stamps[path] = {static_cast<int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
                    status.st_ctim.tv_nsec};
    return true;
  };
  if (add(place_)) return stamps;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(place_, error)) {
    const Path& path = entry.path();
    if (path.extension() == ".mien" && !path.filename().string().starts_with('.')) add(path);
  }
  if (error) throw Error("cannot read {}: {}", place_.string(), error.message());
  return stamps;
}

void ModelRepository::Refresh(bool read_all) {
  std::map<Path, Stamp> stamps;
  try {
    stamps = Scan();
  } catch (const std::exception& error) {
    if (std::exchange(last_failure_, error.what()) != error.what())
      Log(LogLevel::kError, error.what());
    return;
  }
  for (const auto& [path, stamp] : stamps) {
    if (!read_all && seen_.contains(path) && seen_[path] == stamp) continue;
    try {
      // Clients could not read any list of the models that held such a name.
      if (!IsUtf8(path.stem())) throw Error("the name of {} is not UTF-8", path.string());
      Model::Handle model = Model::Read(path);
      Log(LogLevel::kInfo,
          fmt::format("serving the model \"{}\", checksum {}", model->name(), model->checksum()));
      metrics_.CountModelLoad(true);
      const std::scoped_lock lock(mutex_);
      models_[model->name()].swap(model);
    } catch (const std::exception& error) {
      last_failure_ = error.what();
      Log(LogLevel::kError, last_failure_);
      metrics_.CountModelLoad(false);
    }
  }
  // Weights may be unpacked, and a reload holds a model twice.
  constexpr int64_t kBytesForEachOnDisk = 3;
  int64_t bytes = 0;
  for (const auto& [path, stamp] : stamps) bytes += kBytesForEachOnDisk * stamp[1];
  bytes_ = bytes;
  for (const auto& [path, stamp] : std::exchange(seen_, stamps)) {
    if (stamps.contains(path)) continue;
    Log(LogLevel::kInfo, fmt::format("{} is gone, and no longer served", path.string()));
    const std::scoped_lock lock(mutex_);
    models_.erase(path.stem().string());
  }
}

Model::Handle ModelRepository::Find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  if (name.empty() && models_.size() == 1) return models_.begin()->second;
  const std::string wanted = name.empty() ? "default" : name;
  if (const auto found = models_.find(wanted); found != models_.end()) return found->second;
  std::vector<std::string_view> names;
  names.reserve(models_.size());
  for (const auto& [known, model] : models_) names.push_back(known);
  throw NotFoundError("there is no model \"{:.100}\"; the models are: {}", wanted,
                      fmt::join(names, ", "));
}

std::vector<Model::Handle> ModelRepository::List() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Model::Handle> models;
  models.reserve(models_.size());
  for (const auto& [name, model] : models_) models.push_back(model);
  return models;
}

}  // namespace mien

#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>

#include "core/base/files.h"
#include "core/model/projection.h"

namespace mien {

// Feature vectors on disk, so that data sets need not fit in memory and a second run finds them
// ready. The file only grows, a whole record at a time. Any thread may use it.
class FeatureStore {
 public:
  struct Record {
    int64_t index = 0;
    // The writer's own code.
    int32_t status = 0;
  };

  // Unless `keep` is set, the file vanishes with the store.
  FeatureStore(const Path& path, Index columns, bool keep);

  // Keys are SHA-256 digests in hexadecimal.
  std::optional<Record> Find(const std::string& key) const;
  Record Add(const std::string& key, int32_t status, std::span<const float> values);
  // One row for each record.
  Matrix Read(std::span<const int64_t> records, const Selection& selection) const;

  Index columns() const { return columns_; }

 private:
  size_t RecordBytes() const;
  // Not an Error, which callers take for a fault of one input.
  [[noreturn]] void Fail() const;

  Path path_;
  Index columns_;
  File file_;
  mutable std::mutex mutex_;
  std::unordered_map<std::string, Record> records_;
  int64_t count_ = 0;
};

}  // namespace mien

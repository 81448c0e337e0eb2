#include "trainer/data/feature_store.h"

#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "core/base/error.h"

namespace mien {
namespace {

struct RecordHeader {
  std::array<char, 64> key;
  int32_t status;
};

}  // namespace

FeatureStore::FeatureStore(const Path& path, Index columns, bool keep)
    : path_(path), columns_(columns) {
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  file_ = OpenFile(path, "a+b");
  const int descriptor = fileno(file_.get());
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
    throw Error("another run is using {}", path.string());
  }
  // A run that was killed may have left half a record.
  count_ = static_cast<int64_t>(std::filesystem::file_size(path) / RecordBytes());
  std::filesystem::resize_file(path, count_ * RecordBytes());
  if (!keep) std::filesystem::remove(path);
  for (int64_t i = 0; i < count_; ++i) {
    RecordHeader header{};
    if (pread(descriptor, &header, sizeof header, static_cast<off_t>(i * RecordBytes())) < 0)
      Fail();
    records_[{header.key.begin(), header.key.end()}] = {i, header.status};
  }
}

std::optional<FeatureStore::Record> FeatureStore::Find(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = records_.find(key);
  if (found == records_.end()) return std::nullopt;
  return found->second;
}

FeatureStore::Record FeatureStore::Add(const std::string& key, int32_t status,
                                       std::span<const float> values) {
  RecordHeader header{.status = status};
  key.copy(header.key.data(), header.key.size());
  const std::scoped_lock lock(mutex_);
  if (std::fwrite(&header, sizeof header, 1, file_.get()) != 1 ||
      std::fwrite(values.data(), sizeof(float) * columns_, 1, file_.get()) != 1 ||
      std::fflush(file_.get()) != 0) {
    Fail();
  }
  return records_[key] = {count_++, status};
}

Matrix FeatureStore::Read(std::span<const int64_t> records, const Selection& selection) const {
  Matrix rows(records.size(), selection.size());
  std::vector<float> values(columns_);
  const size_t first = selection.ranges.front().begin;
  const size_t bytes = sizeof(float) * (selection.ranges.back().end - first);
  for (Index i = 0; i < rows.rows(); ++i) {
    const size_t at = records[i] * RecordBytes() + sizeof(RecordHeader) + sizeof(float) * first;
    if (pread(fileno(file_.get()), &values[first], bytes, static_cast<off_t>(at)) !=
        static_cast<ssize_t>(bytes)) {
      Fail();
    }
    selection.Copy(values.data(), rows.row(i).data());
  }
  return rows;
}

size_t FeatureStore::RecordBytes() const { return sizeof(RecordHeader) + sizeof(float) * columns_; }

void FeatureStore::Fail() const {
  throw std::runtime_error(
      fmt::format("cannot use the feature cache {}: {}", path_.string(), LastSystemError()));
}

}  // namespace mien

#include "core/demux/byte_source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"

namespace mien {

ByteSource::ByteSource(const Path& path, AVIOInterruptCB interrupted)
    // Opening a named pipe must not wait for its writer, since nothing could interrupt that.
    : descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
      interrupted_(interrupted) {
  if (descriptor_ < 0) throw Error("cannot open it: {}", LastSystemError());
  struct stat status{};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
  MakeContext(size_.has_value());
}

ByteSource::ByteSource(AVIOContext* connection) : connection_(connection) {
  if (const int64_t size = avio_size(connection); size > 0) size_ = size;
  MakeContext(connection->seekable != 0);
}

ByteSource::~ByteSource() {
  av_freep(static_cast<void*>(&context_->buffer));
  avio_context_free(&context_);
  avio_closep(&connection_);
  if (descriptor_ >= 0) close(descriptor_);
}

void ByteSource::MakeContext(bool seekable) {
  constexpr int kBufferBytes = 1 << 15;
  const auto read = [](void* self, uint8_t* bytes, int most) {
    return static_cast<ByteSource*>(self)->Read(bytes, most);
  };
  const auto seek = [](void* self, int64_t offset, int whence) {
    return static_cast<ByteSource*>(self)->Seek(offset, whence);
  };
  auto* buffer = static_cast<uint8_t*>(av_malloc(kBufferBytes));
  context_ =
      avio_alloc_context(buffer, kBufferBytes, 0, this, read, nullptr, seekable ? +seek : nullptr);
  if (buffer == nullptr || context_ == nullptr) throw std::bad_alloc();
}

int ByteSource::Read(uint8_t* bytes, int most) {
  const int count = connection_ != nullptr ? avio_read_partial(connection_, bytes, most)
                                           : ReadDescriptor(bytes, most);
  if (count <= 0) return count == 0 ? AVERROR_EOF : count;
  framing_.Feed(place_, {reinterpret_cast<const char*>(bytes), static_cast<size_t>(count)});
  place_ += count;
  reach_ = std::max(reach_, place_);
  return count;
}

int ByteSource::ReadDescriptor(uint8_t* bytes, int most) const {
  constexpr int kPollMilliseconds = 50;
  while (interrupted_.callback(interrupted_.opaque) == 0) {
    pollfd readable{.fd = descriptor_, .events = POLLIN};
    if (!size_ && poll(&readable, 1, kPollMilliseconds) <= 0) continue;
    const ssize_t count =
        size_ ? pread(descriptor_, bytes, most, place_) : read(descriptor_, bytes, most);
    if (count >= 0) return static_cast<int>(count);
    if (errno != EINTR && errno != EAGAIN) return AVERROR(errno);
  }
  return AVERROR_EXIT;
}

int64_t ByteSource::Seek(int64_t offset, int whence) {
  if ((whence & AVSEEK_SIZE) != 0) return size_.value_or(AVERROR(ENOSYS));
  if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  if (connection_ != nullptr) {
    if (const int64_t code = avio_seek(connection_, offset, SEEK_SET); code < 0) return code;
  }
  return place_ = offset;
}

const FramingReport& ByteSource::CheckUpTo(int64_t place) {
  if (descriptor_ < 0 || !size_) return framing_.report();
  for (std::optional<int64_t> from; (from = framing_.wanted()) && *from < place;) {
    std::array<char, 4096> block;
    const ssize_t count = pread(descriptor_, block.data(), block.size(), *from);
    if (count <= 0) break;
    framing_.Feed(*from, {block.data(), static_cast<size_t>(count)});
  }
  return framing_.report();
}

const FramingReport& ByteSource::CheckAll() {
  if (size_) {
    CheckUpTo(*size_);
  } else {
    // The writer of a pipe may have more than the demuxer wants.
    std::array<uint8_t, 4096> block{};
    while (framing_.wanted() && Read(block.data(), block.size()) > 0) continue;
  }
  size_ = std::max(size_.value_or(0), reach_);
  framing_.Finish(*size_);
  return framing_.report();
}

}  // namespace mien

#include "client/outputs/ordered_output.h"

#include <unistd.h>

#include <utility>

#include "common/console.h"
#include "core/base/error.h"

namespace mien {

void OrderedOutput::Part::Write(std::string_view text) {
  constexpr size_t kBufferBytes = 32 << 10;
  buffer_ += text;
  if (buffer_.size() < (timing_ == Timing::kLive ? 1 : kBufferBytes)) return;
  const std::scoped_lock lock(output_->mutex_);
  if (timing_ == Timing::kLive || (timing_ == Timing::kInTurn && index_ == output_->next_)) {
    output_->EmitPart(*this);
  } else {
    output_->Spool(*this);
  }
}

void OrderedOutput::Part::Restart() {
  spooled_.clear();
  buffer_.clear();
}

void OrderedOutput::Part::Close() {
  OrderedOutput& output = *output_;
  const std::scoped_lock lock(output.mutex_);
  if (index_ != output.next_) output.Spool(*this);
  output.closed_.emplace(index_, std::move(*this));
  while (auto first = output.closed_.extract(output.next_)) {
    output.EmitPart(first.mapped());
    ++output.next_;
  }
}

OrderedOutput::OrderedOutput(const Path& path, std::string header, PendingFile::Earlier earlier)
    : header_(std::move(header)) {
  if (!path.empty()) file_.emplace(path, earlier);
}

void OrderedOutput::Finish() {
  const std::scoped_lock lock(mutex_);
  Emit({});
}

void OrderedOutput::Emit(std::string_view text) {
  const std::string lines = std::exchange(header_, {}).append(text);
  if (!file_) return Print(lines);
  file_->Write(lines);
  file_->Flush();
}

void OrderedOutput::EmitPart(Part& part) {
  for (const auto& [offset, size] : part.spooled_) {
    std::string text(size, '\0');
    if (pread(fileno(spool_.get()), text.data(), size, offset) != static_cast<ssize_t>(size)) {
      throw Error("cannot read a temporary file: {}", LastSystemError());
    }
    Emit(text);
  }
  if (!part.buffer_.empty()) Emit(part.buffer_);
  part.Restart();
}

void OrderedOutput::Spool(Part& part) {
  if (part.buffer_.empty()) return;
  if (!spool_) spool_.reset(std::tmpfile());
  const int64_t offset = spool_ ? std::ftell(spool_.get()) : -1;
  if (offset < 0 || std::fwrite(part.buffer_.data(), part.buffer_.size(), 1, spool_.get()) != 1 ||
      std::fflush(spool_.get()) != 0) {
    throw Error("cannot write a temporary file: {}", LastSystemError());
  }
  part.spooled_.emplace_back(offset, part.buffer_.size());
  std::string().swap(part.buffer_);
}

}  // namespace mien

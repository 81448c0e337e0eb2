#include "client/outputs/bars.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <span>

#include "common/console.h"
#include "core/base/error.h"
#include "core/base/files.h"

namespace mien {
namespace {

constexpr int kNameWidth = 27;
constexpr int kBarWidth = 16;
constexpr int kFaceWidth = kBarWidth + 9;

std::string Bar(const std::optional<ActionUnitResult>& unit) {
  if (!unit) return fmt::format("{:{}}", "not judged", kFaceWidth);
  std::string bar;
  for (int i = 0; i < kBarWidth; ++i)
    bar += i < std::lround(unit->probability * kBarWidth) ? "█" : "·";
  return fmt::format("{} {:.2f} {:3}", bar, unit->probability, unit->present ? "on" : "");
}

}  // namespace

void Bars::Show(const std::string& source, const v1::FrameResult& result) {
  if (result.dropped()) return;
  const std::scoped_lock lock(mutex_);
  source_ = source;
  newest_ = result;
  if (since_drawn_.Seconds() > 0.05 && isatty(STDERR_FILENO) != 0) Draw();
}

void Bars::Finish() {
  const std::scoped_lock lock(mutex_);
  Draw();
}

void Bars::Draw() {
  if (!newest_) return;
  winsize window{};
  const bool terminal = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0;
  const int room = std::max(1, (std::max<int>(window.ws_col, 80) - kNameWidth) / kFaceWidth);
  const auto faces = std::span(newest_->faces().data(), std::min(room, newest_->faces_size()));
  std::vector<std::string> lines = {
      fmt::format("frame {}, {:.2f} s, {}", newest_->id(), SecondsOf(*newest_),
                  Printable(Path(source_).filename().string())),
      fmt::format("{:{}}", faces.empty() ? "no face" : "", kNameWidth)};
  for (const v1::Face* face : faces) {
    lines.back() += fmt::format(
        "{:{}}", Printable(PersonOf(*face)) + (face->success() ? "" : ", not judged"), kFaceWidth);
  }
  for (size_t i = 0; i < units_.size(); ++i) {
    lines.push_back(fmt::format("{} {:{}}", ActionUnitCode(units_[i]), ActionUnitName(units_[i]),
                                kNameWidth - 5));
    for (const v1::Face* face : faces) lines.back() += Bar(UnitOf(*face, i));
  }
  std::string text = lines_drawn_ > 0 ? fmt::format("\x1B[{}F", lines_drawn_) : "";
  for (const std::string& line : lines)
    text += line.substr(0, line.find_last_not_of(' ') + 1) + (terminal ? "\x1B[K\n" : "\n");
  // Without wrapping, or the count of lines would be wrong.
  fmt::print(stderr, "{}{}{}", terminal ? "\x1B[?7l" : "", text, terminal ? "\x1B[?7h" : "");
  lines_drawn_ = lines.size();
  since_drawn_ = {};
}

}  // namespace mien

#pragma once

#include <memory>

#include "common/tables/result_columns.h"

namespace mien {

// The main output as text. Any thread may use it.
class ResultText {
 public:
  enum class Format : uint8_t { kCsv, kJsonLines };

  explicit ResultText(const Layout& layout, Format format = Format::kCsv);

  // Empty for JSON Lines.
  const std::string& header() const { return header_; }
  // Whole lines.
  void Append(const ResultSource& source, const v1::FrameResult& result, std::string& out) const;

 private:
  class JsonLines;

  ResultColumns columns_;
  std::string header_;
  std::shared_ptr<const JsonLines> json_;
};

}  // namespace mien

#pragma once

#include "client/outputs/layout.h"

// The main output, as CSV or JSON Lines. docs/outputs.md describes both.
namespace mien {

std::string CsvHeader(const Layout& layout);
void AppendCsvRows(const Layout& layout, const std::string& source, const v1::FrameResult& result,
                   std::string& out);
void AppendJsonLine(const Layout& layout, const std::string& source, const v1::FrameResult& result,
                    std::string& out);

}  // namespace mien

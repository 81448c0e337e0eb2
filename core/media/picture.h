#pragma once

#include <string_view>

#include "core/media/frame.h"

namespace mien {

bool IsJpegOrPng(std::string_view bytes);

// Decodes a JPEG or PNG file. No state is kept from one call to the next.
Frame DecodePicture(std::string_view bytes, const DecodeOptions& options = {});

enum class RawFormat : uint8_t { kGrey, kRgb, kBgr };

struct RawPicture {
  RawFormat format = RawFormat::kGrey;
  uint32_t width = 0;
  uint32_t height = 0;
  // 0 if rows are not padded.
  uint32_t stride = 0;
  std::string_view data;
};

// A grey frame. It points into `raw.data` if that is grey already.
Frame WrapRawPicture(const RawPicture& raw, const DecodeOptions& options = {});

}  // namespace mien

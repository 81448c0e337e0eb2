#pragma once

#include <optional>
#include <string_view>

#include "core/media/upright.h"

namespace mien {

// The tags that bear on a picture's pixels. One that is missing or malformed is left unset.
struct ExifTags {
  // From a TIFF file, or from the EXIF data of another kind of file, which has the same layout.
  static ExifTags Read(std::string_view tiff);

  std::optional<Orientation> orientation;
  bool jpeg_compressed = false;
};

}  // namespace mien

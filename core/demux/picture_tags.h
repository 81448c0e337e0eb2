#pragma once

#include <string_view>

#include "core/media/upright.h"

namespace mien {

// How a TIFF, WebP or AVIF file is to be turned. Throws for the kinds that FFmpeg would misread.
Orientation CheckPictureTags(std::string_view bytes);

}  // namespace mien

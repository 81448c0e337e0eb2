#include "core/demux/picture_tags.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <array>

#include "core/base/error.h"
#include "core/media/exif.h"

namespace mien {
namespace {

constexpr size_t kChunkHeaderSize = 8;

std::string_view WebpExif(std::string_view bytes) {
  for (size_t at = 12; at + kChunkHeaderSize <= bytes.size();) {
    const size_t size = AV_RL32(&bytes[at + 4]);
    if (bytes.substr(at, 4) == "EXIF") return bytes.substr(at + kChunkHeaderSize, size);
    at += kChunkHeaderSize + size + size % 2;
  }
  return {};
}

// The contents of the first box of a type.
std::string_view BoxIn(std::string_view boxes, std::string_view type) {
  while (boxes.size() >= kChunkHeaderSize) {
    const size_t size = AV_RB32(boxes.data());
    if (size < kChunkHeaderSize || size > boxes.size()) break;
    if (boxes.substr(4, 4) == type) return boxes.substr(kChunkHeaderSize, size - kChunkHeaderSize);
    boxes.remove_prefix(size);
  }
  return {};
}

// Less the version and flags that some boxes begin with.
std::string_view Unversioned(std::string_view box) {
  return box.substr(std::min<size_t>(4, box.size()));
}

Orientation CheckAvif(std::string_view bytes) {
  const std::string_view meta = Unversioned(BoxIn(bytes, "meta"));
  const std::string_view properties = BoxIn(BoxIn(meta, "iprp"), "ipco");
  // FFmpeg would give one tile, or the pixels that no viewer shows.
  const bool tiled = !BoxIn(Unversioned(BoxIn(meta, "iref")), "dimg").empty();
  if (tiled || BoxIn(properties, "auxC").find("alpha") != std::string_view::npos) {
    throw Error("it is an AVIF or HEIC picture {}; save it as JPEG or PNG",
                tiled ? "in tiles" : "with transparency");
  }
  constexpr std::array kExifOfQuarterTurns = {1, 8, 3, 6};
  const std::string_view turns = BoxIn(properties, "irot");
  Orientation orientation =
      Orientation::FromExif(turns.empty() ? 1 : kExifOfQuarterTurns[turns[0] & 3]);
  if (const std::string_view axis = BoxIn(properties, "imir"); !axis.empty()) {
    bool& flip = (axis[0] & 1) != 0 ? orientation.flip_left_right : orientation.flip_top_bottom;
    flip = !flip;
  }
  return orientation;
}

}  // namespace

Orientation CheckPictureTags(std::string_view bytes) {
  if (!BoxIn(bytes, "ftyp").empty()) return CheckAvif(bytes);
  const ExifTags tags = ExifTags::Read(bytes.starts_with("RIFF") ? WebpExif(bytes) : bytes);
  // FFmpeg would give a black picture, and no error.
  if (tags.jpeg_compressed && !bytes.starts_with("RIFF"))
    throw Error("it is a TIFF with JPEG compression; save it as JPEG or PNG");
  return tags.orientation.value_or(Orientation());
}

}  // namespace mien

#include "core/media/exif.h"

#include <libexif/exif-data.h>

#include <memory>
#include <string>

namespace mien {

ExifTags ExifTags::Read(std::string_view tiff) {
  constexpr size_t kHeaderSize = 8;
  constexpr size_t kOffsetAt = 4;
  // The marker belongs to JPEG, but some programs write it into WebP and PNG too.
  constexpr std::string_view kMarker("Exif\0\0", 6);
  if (tiff.starts_with(kMarker)) tiff.remove_prefix(kMarker.size());
  const bool little_endian = tiff.starts_with("II");
  if (tiff.size() < kHeaderSize || (!little_endian && !tiff.starts_with("MM"))) return {};
  const ExifByteOrder order = little_endian ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA;

  // libexif reads 64 kB at most, and a TIFF's directory is often at its end, so that is moved up.
  // These tags' values are inside it.
  const size_t directory = exif_get_long(reinterpret_cast<const uint8_t*>(&tiff[kOffsetAt]), order);
  std::string data(kMarker);
  data += tiff.substr(0, kHeaderSize);
  exif_set_long(reinterpret_cast<uint8_t*>(&data[data.size() - kOffsetAt]), order, kHeaderSize);
  data += tiff.substr(std::min(directory, tiff.size()), 1 << 14);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(exif_data_new(),
                                                                   exif_data_unref);
  if (!exif) throw std::bad_alloc();
  exif_data_unset_option(exif.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_load_data(exif.get(), reinterpret_cast<const uint8_t*>(data.data()), data.size());

  const auto value = [&](ExifTag tag) {
    const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], tag);
    if (entry == nullptr || entry->size < 2) return 0;
    return entry->format == EXIF_FORMAT_LONG ? static_cast<int>(exif_get_long(entry->data, order))
                                             : int{exif_get_short(entry->data, order)};
  };
  const int compression = value(EXIF_TAG_COMPRESSION);
  ExifTags tags{.jpeg_compressed = compression == 6 || compression == 7};
  if (const int tag = value(EXIF_TAG_ORIENTATION); tag != 0)
    tags.orientation = Orientation::FromExif(tag);
  return tags;
}

}  // namespace mien

mien_library(media
  SOURCES exif.cc ffmpeg.cc frame_ledger.cc jpeg.cc picture.cc pixel_converter.cc rising_times.cc
          upright.cc video_decoder.cc
  PUBLIC mien_base opencv PkgConfig::avcodec
  PRIVATE JPEG::JPEG PkgConfig::exif)

mien_library(media
  SOURCES exif.cc ffmpeg.cc jpeg.cc picture.cc pixel_converter.cc upright.cc video_decoder.cc
  PUBLIC mien_base opencv PkgConfig::avcodec
  PRIVATE JPEG::JPEG PkgConfig::exif)

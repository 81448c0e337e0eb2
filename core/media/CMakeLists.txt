mien_library(media
  SOURCES ffmpeg.cc jpeg.cc picture.cc upright.cc video_decoder.cc
  PUBLIC mien_base opencv PkgConfig::avcodec
  PRIVATE JPEG::JPEG PkgConfig::exif)

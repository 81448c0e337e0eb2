mien_library(demux
  SOURCES demuxer.cc frame_reader.cc packet_skipper.cc
  PUBLIC mien_media PkgConfig::avformat
  PRIVATE ${CMAKE_DL_LIBS})

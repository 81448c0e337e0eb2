mien_library(demux
  SOURCES byte_source.cc container.cc damage_watch.cc demuxer.cc frame_reader.cc framing.cc
          framing_rules.cc packet_skipper.cc picture_tags.cc tls_tunnel.cc
  PUBLIC mien_media PkgConfig::avformat
  PRIVATE OpenSSL::SSL ${CMAKE_DL_LIBS})

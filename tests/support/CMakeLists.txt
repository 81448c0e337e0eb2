mien_library(test_support
  SOURCES recording_transport.cc scenes.cc
  PUBLIC mien_demux mien_stream)

mien_library(data
  SOURCES augment.cc
  PUBLIC mien_common mien_demux mien_learn)

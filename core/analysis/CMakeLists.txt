mien_library(analysis
  SOURCES analyzer.cc blink_detector.cc
  PUBLIC mien_media mien_model)

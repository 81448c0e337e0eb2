mien_library(service
  SOURCES analysis_service.cc tokens.cc
  PUBLIC mien_stream)

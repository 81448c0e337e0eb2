mien_library(import
  SOURCES contact_sheet.cc imported_set.cc layouts.cc
  PUBLIC mien_data)

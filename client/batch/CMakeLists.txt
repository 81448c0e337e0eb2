mien_library(batch
  SOURCES batch.cc neutral.cc regions.cc tables.cc
  PUBLIC mien_inputs mien_tables)

mien_library(tables
  SOURCES episode_columns.cc openface_columns.cc result_columns.cc result_rows.cc typed_table.cc
  PUBLIC mien_common mien_session)

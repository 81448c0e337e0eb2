mien_library(evaluate
  SOURCES predictions.cc score_table.cc
  PUBLIC mien_data mien_session)

mien_library(data
  SOURCES augment.cc dataset.cc feature_store.cc manifest.cc number_columns.cc own_features.cc
          picture_features.cc recordings.cc skipped_rows.cc
  PUBLIC mien_common mien_demux mien_learn)

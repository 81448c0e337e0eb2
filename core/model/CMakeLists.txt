mien_library(model
  SOURCES action_unit.cc bundle.cc kernel_bank.cc landmark_messages.cc model.cc projection.cc
          scorer.cc
  PUBLIC mien_face eigen
  PRIVATE mien_bundle_proto)

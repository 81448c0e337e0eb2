mien_library(face
  SOURCES detector.cc dlib_filters.cc face_features.cc face_search.cc landmark_model.cc
          landmarker.cc shape.cc tracker.cc
  PUBLIC mien_base mien_features
  PRIVATE ${DLIB_LIBRARY} PkgConfig::openblas)
# These loops are written for the vectoriser.
target_compile_options(mien_face PRIVATE -O3)

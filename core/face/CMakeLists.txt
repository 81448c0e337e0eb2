mien_library(face
  SOURCES appearance.cc detector.cc face_features.cc face_network.cc face_search.cc overlooked.cc
          rules.cc shape.cc tracker.cc
  PUBLIC mien_features mien_media mien_network)
# These loops are written for the vectoriser.
target_compile_options(mien_face PRIVATE -O3)

mien_library(landmarks
  SOURCES cascade.cc face_check.cc frontal_detector.cc landmark_training.cc marked_faces.cc
  PUBLIC mien_data
  PRIVATE ${DLIB_LIBRARY})

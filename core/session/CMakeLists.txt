mien_library(session
  SOURCES episodes.cc messages.cc resting_faces.cc session.cc
  PUBLIC mien_analysis mien_messages)
target_include_directories(mien_session PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)

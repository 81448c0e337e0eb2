mien_library(client
  SOURCES canceller.cc client.cc
  PUBLIC mien_service_proto Threads::Threads)
target_include_directories(mien_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(mien_client PUBLIC cxx_std_17)
set_target_properties(mien_client PROPERTIES POSITION_INDEPENDENT_CODE ON)

mien_library(session
  SOURCES episodes.cc messages.cc resting_faces.cc session.cc
  PUBLIC mien_analysis mien_messages)
target_include_directories(mien_session PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)

# Mien::engine, for other programs. It is shared, so that they need none of the libraries inside.
add_library(mien_engine SHARED video_file.cc)
mien_configure_target(mien_engine)
target_link_libraries(mien_engine PUBLIC mien_messages PRIVATE mien_demux mien_session)
target_include_directories(mien_engine PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(mien_engine PUBLIC cxx_std_20)
target_compile_definitions(mien_engine INTERFACE
  "$<BUILD_INTERFACE:MIEN_DEFAULT_MODEL=\"${PROJECT_SOURCE_DIR}/models/default.mien\">"
  "$<INSTALL_INTERFACE:MIEN_DEFAULT_MODEL=\"$<INSTALL_PREFIX>/share/mien/models/default.mien\">")
set_target_properties(mien_engine PROPERTIES EXPORT_NAME engine
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

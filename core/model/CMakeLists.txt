# Older bundles are read with the default bundle's networks, wherever the engine is linked.
set(built_in ${CMAKE_CURRENT_BINARY_DIR}/embedded_bundle.cc)
set(default ${PROJECT_SOURCE_DIR}/models/default.mien)
add_custom_command(OUTPUT ${built_in} DEPENDS ${default} embed_bundle.cmake
                   COMMAND ${CMAKE_COMMAND} -DINPUT=${default} -DOUTPUT=${built_in}
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_bundle.cmake)
set_source_files_properties(${built_in} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

mien_library(model
  SOURCES action_unit.cc bundle.cc face_messages.cc kernel_bank.cc model.cc projection.cc scorer.cc
          ${built_in}
  PUBLIC mien_face eigen
  PRIVATE mien_bundle_proto)

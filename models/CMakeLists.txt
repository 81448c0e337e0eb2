# Where the programs look for it, in the build tree as in an installed one.
set(copy ${PROJECT_BINARY_DIR}/share/mien/models/default.mien)
add_custom_command(OUTPUT ${copy} DEPENDS default.mien
                   COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/default.mien ${copy})
add_custom_target(default_model ALL DEPENDS ${copy})

# Where the programs look for it, in the build tree as in an installed one.
configure_file(default.mien ${PROJECT_BINARY_DIR}/share/mien/models/default.mien COPYONLY)

# How the wheel links, where that differs from the programs.

# Debian's shared OpenCV needs OpenGL and X11, which servers lack and Mien does not use.
foreach(name core imgproc)
  find_library(OPENCV_STATIC_${name} libopencv_${name}.a REQUIRED)
  add_library(opencv_${name} STATIC IMPORTED GLOBAL)
  set_target_properties(opencv_${name} PROPERTIES IMPORTED_LOCATION ${OPENCV_STATIC_${name}})
endforeach()
target_link_libraries(opencv_core INTERFACE tbb openblas z ${CMAKE_DL_LIBS})
target_sources(mien_python PRIVATE ${CMAKE_CURRENT_LIST_DIR}/no_opengl.c)
set_target_properties(mien_python PROPERTIES C_VISIBILITY_PRESET hidden)

# The wheel's libavdevice is small, and is renamed so that dlopen would not find it.
pkg_check_modules(avdevice REQUIRED IMPORTED_TARGET libavdevice)
target_link_libraries(mien_demux PRIVATE PkgConfig::avdevice)
set_source_files_properties(${PROJECT_SOURCE_DIR}/core/demux/container.cc TARGET_DIRECTORY mien_demux
                            PROPERTIES COMPILE_DEFINITIONS MIEN_AVDEVICE_LINKED)

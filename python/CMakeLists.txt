# The package `mien`. pip builds it through pyproject.toml; for the tests it is laid out in
# build/package.
if(NOT SKBUILD AND NOT DEFINED Python_EXECUTABLE AND EXISTS /usr/bin/python3)
  set(Python_EXECUTABLE /usr/bin/python3)  # The one that Debian's modules are for.
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

Python_add_library(mien_python MODULE WITH_SOABI
                   native/batches.cc native/faces.cc native/module.cc native/session.cc)
mien_configure_target(mien_python)
target_link_libraries(mien_python PRIVATE mien_cli pybind11::headers)
set(package ${PROJECT_BINARY_DIR}/package/mien)
set_target_properties(mien_python PROPERTIES OUTPUT_NAME native LIBRARY_OUTPUT_DIRECTORY ${package}/_lib
                      CXX_VISIBILITY_PRESET hidden)
if(NOT APPLE)
  # Other modules in the process may hold other versions of the same libraries.
  target_link_options(mien_python PRIVATE -Wl,--exclude-libs,ALL -Wl,--gc-sections)
endif()

if(MIEN_WHEEL)
  include(wheel/linking.cmake)
endif()

# The engine looks for models in ../share/mien/models, from where it lies.
set(model ${PROJECT_SOURCE_DIR}/models/default.mien)
if(SKBUILD)
  install(TARGETS mien_python DESTINATION mien/_lib COMPONENT python)
  install(FILES ${model} DESTINATION mien/share/mien/models COMPONENT python)
  install(FILES ${PROJECT_SOURCE_DIR}/models/README.md DESTINATION mien/share/mien COMPONENT python)
else()
  file(MAKE_DIRECTORY ${package}/_lib ${package}/share/mien/models)
  file(CREATE_LINK ${model} ${package}/share/mien/models/default.mien SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/mien
       mien/*.py mien/*.pyi mien/py.typed)
  foreach(source IN LISTS sources)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/mien/${source} ${package}/${source} SYMBOLIC)
  endforeach()
endif()
